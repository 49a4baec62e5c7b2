// Reads a code object's strings and line table.
#include "preload/python/places.h"

#include "preload/python/line_table.h"

namespace cudaledger::python {
namespace {

using Bytes = std::span<const uint8_t>;

constexpr size_t kMostKnown = size_t{1} << 16;
constexpr size_t kLargestTable = size_t{64} << 20;

struct Characters {
  Bytes bytes;
  size_t width = 1;
};

Characters ReadText(const Layout& layout, Memory& memory, uintptr_t object) {
  const auto state = memory.Read<uint8_t>(object + kTextState);
  const size_t width = state >> 2 & 7;
  const bool compact = (state & 0x20) != 0;
  const bool ascii = (state & 0x40) != 0;
  if (width != 1 && width != 2 && width != 4) return {};
  const uintptr_t data = compact ? object + (ascii ? layout.text.ascii : layout.text.other)
                                 : memory.Read(object + layout.text.other);
  return {memory.Bytes(data, width * std::min<size_t>(memory.Read(object + kObjectSize), PATH_MAX)), width};
}

std::string_view AsUtf8(const Characters& characters, Path& text) {
  text.Truncate(0);
  for (size_t at = 0; at < characters.bytes.size(); at += characters.width) {
    uint32_t code = 0;
    std::memcpy(&code, &characters.bytes[at], characters.width);
    // These stand for the bytes of a file name that were not valid in its encoding.
    const bool escaped_byte = code >= 0xDC80 && code <= 0xDCFF;
    const size_t more = code < 0x80 || escaped_byte ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    constexpr uint32_t kLeads[] = {0, 0xC0, 0xE0, 0xF0};
    char bytes[4] = {static_cast<char>(kLeads[more] | code >> (6 * more))};
    for (size_t i = 1; i <= more; ++i) bytes[i] = static_cast<char>(0x80 | (code >> (6 * (more - i)) & 0x3F));
    text.Append({bytes, more + 1});
  }
  return text.view();
}

uint64_t MixBytes(uint64_t hash, Bytes bytes) {
  const auto start = reinterpret_cast<uintptr_t>(bytes.data());
  uint64_t last = 0;
  if (bytes.size() < sizeof last) {
    for (const uint8_t byte : bytes) last = last << 8 | byte;
  } else {
    for (size_t at = 0; at + sizeof last < bytes.size(); at += sizeof last)
      hash = format::Mix(hash, Peek(start + at));
    last = Peek(start + bytes.size() - sizeof last);
  }
  return format::Mix(format::Mix(hash, last), bytes.size());
}

}  // namespace

bool Places::Find(const Interpreter& interpreter, Memory& memory, const LiveFrame& frame, Strings& strings,
                  format::PythonPlace& place) {
  if (memory.Read(memory.Read(frame.code + kObjectType) + kTypeName) != interpreter.code_type_name)
    return false;
  const Layout& layout = *interpreter.layout;
  const Characters file = ReadText(layout, memory, memory.Read(frame.code + layout.code.file));
  const Characters name = ReadText(layout, memory, memory.Read(frame.code + layout.code.name));
  const auto first_line = memory.Read<int32_t>(frame.code + layout.code.first_line);
  const uintptr_t table = memory.Read(frame.code + layout.code.lines);
  const size_t table_size = std::min<size_t>(memory.Read(table + kObjectSize), kLargestTable);
  const auto table_start = [&](size_t size) {
    return memory.Bytes(table + kBytesData, std::min(size, table_size));
  };
  const auto contents = [&](size_t table_bytes) {
    // Separate hashes, which the processor works out side by side.
    const uint64_t names = format::Mix(MixBytes(file.width, file.bytes), ~MixBytes(name.width, name.bytes));
    const uint64_t lines =
        MixBytes(format::Mix(table_size, static_cast<uint32_t>(first_line)), table_start(table_bytes));
    return format::Mix(format::Mix(0, names), lines);
  };

  const WideKey key{frame.code, static_cast<uint64_t>(frame.offset)};
  if (const Known* known = known_.Find(key);
      known != nullptr && known->contents == contents(known->table_bytes)) [[likely]] {
    place = known->place;
    return true;
  }
  const Line line = LineAt(layout.lines, table_start(table_size), first_line, frame.offset);
  const int64_t number = line.number > 0 ? line.number : first_line;
  place.file = strings.Intern(AsUtf8(file, text_));
  place.function = strings.Intern(AsUtf8(name, text_));
  place.line = number > 0 && number <= format::PythonPlace::kLastLine ? static_cast<uint32_t>(number) : 0;
  if (known_.size() >= kMostKnown) known_.Clear();
  known_.Set(key, {contents(line.bytes), line.bytes, place});
  return true;
}

}  // namespace cudaledger::python
