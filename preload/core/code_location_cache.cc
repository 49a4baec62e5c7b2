// Reads a code object's strings and line table.
#include "preload/core/code_location_cache.h"

#include "preload/python/code_epoch.h"
#include "preload/python/line_table.h"

namespace cudaledger::preload::python {
namespace {

using Bytes = std::span<const uint8_t>;

constexpr size_t kMaxKnown = size_t{1} << 14;
constexpr size_t kMaxTable = size_t{64} << 20;

// Of a string's state. The bytes of a compact one follow its head.
constexpr uint8_t kCompact = 0x20;
constexpr uint8_t kAscii = 0x40;

struct Characters {
  Bytes bytes;
  size_t width = 1;
};

Characters ReadText(const Layout& layout, SafeMemory& memory, uintptr_t object) {
  const auto state = memory.Read<uint8_t>(object + kTextState);
  const size_t width = state >> 2 & 7;
  const bool compact = (state & kCompact) != 0;
  const bool ascii = (state & kAscii) != 0;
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

}  // namespace

bool CodeLocationCache::Find(const Interpreter& interpreter, SafeMemory& memory, const LiveFrame& frame,
                             uint32_t code_epoch, Strings& strings, format::PythonLocation& place) {
  const WideKey key{frame.code, static_cast<uint64_t>(frame.offset)};
  if (const Known* known = known_.Find(key); known != nullptr && known->code_epoch == code_epoch) {
    place = known->place;
    return true;
  }
  const uintptr_t type = memory.Read(frame.code + kObjectType);
  if (memory.Read(type + kTypeName) != interpreter.code_type_name) return false;
  CodeEpoch::Install(interpreter, type);
  const Layout& layout = *interpreter.layout;
  const Characters file = ReadText(layout, memory, memory.Read(frame.code + layout.code.file));
  const Characters name = ReadText(layout, memory, memory.Read(frame.code + layout.code.name));
  const auto first_line = memory.Read<int32_t>(frame.code + layout.code.first_line);
  const uintptr_t table_object = memory.Read(frame.code + layout.code.lines);
  const Bytes table = memory.Bytes(table_object + kBytesData,
                                   std::min<size_t>(memory.Read(table_object + kObjectSize), kMaxTable));
  const int64_t line = LineAt(layout.lines, table, first_line, frame.offset);
  const int64_t number = line > 0 ? line : first_line;
  place.file = strings.Intern(AsUtf8(file, text_));
  place.function = strings.Intern(AsUtf8(name, text_));
  place.line = number > 0 && number <= format::PythonLocation::kLastLine ? static_cast<uint32_t>(number) : 0;
  if (known_.size() >= kMaxKnown) Forget();
  known_.Set(key, {code_epoch, place});
  return true;
}

}  // namespace cudaledger::preload::python
