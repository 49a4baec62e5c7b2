// Reads a code object's strings and line table.
#include "preload/core/code_location_cache.h"

#include "preload/python/line_table.h"

namespace cudaledger::preload::python {
namespace {

using Bytes = std::span<const uint8_t>;

constexpr size_t kMaxKnown = size_t{1} << 14;
constexpr size_t kRoomForCopies = size_t{2} << 20;
constexpr size_t kMaxTable = size_t{64} << 20;

// Of a string's state. The bytes of a compact one follow its head.
constexpr uint8_t kFormBits = 0x7C;
constexpr uint8_t kCompact = 0x20;
constexpr uint8_t kAscii = 0x40;

struct Characters {
  Bytes bytes;
  size_t width = 1;
  uint8_t form = 0;
};

Characters ReadText(const Layout& layout, SafeMemory& memory, uintptr_t object) {
  const auto state = memory.Read<uint8_t>(object + kTextState);
  const size_t width = state >> 2 & 7;
  const bool compact = (state & kCompact) != 0;
  const bool ascii = (state & kAscii) != 0;
  if (width != 1 && width != 2 && width != 4) return {};
  const uintptr_t data = compact ? object + (ascii ? layout.text.ascii : layout.text.other)
                                 : memory.Read(object + layout.text.other);
  return {memory.Bytes(data, width * std::min<size_t>(memory.Read(object + kObjectSize), PATH_MAX)), width,
          static_cast<uint8_t>(state & kFormBits)};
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

// An object is looked into only if the live code object still points to it.
bool CodeLocationCache::Holds(const Known& known, const Layout& layout, uintptr_t code) const {
  const auto unchanged = [&](const Source& source) {
    return Peek(code + source.field) == source.object && Peek(source.object + kObjectSize) == source.length &&
           (source.form == 0 || (Peek(source.object + kTextState) & kFormBits) == source.form) &&
           std::memcmp(reinterpret_cast<const void*>(source.object + source.data), copies_ + source.copy,
                       source.bytes) == 0;
  };
  return static_cast<int32_t>(Peek(code + layout.code.first_line)) == known.first_line &&
         std::ranges::all_of(known.sources, unchanged);
}

bool CodeLocationCache::FindChecked(const Interpreter& interpreter, SafeMemory& memory,
                                    const LiveFrame& frame, Strings& strings, format::PythonLocation& place) {
  const Known* known = known_.Find({frame.code, static_cast<uint64_t>(frame.offset)});
  if (known == nullptr || !Holds(*known, *interpreter.layout, frame.code)) [[unlikely]]
    return Learn(interpreter, memory, frame, strings, place);
  place = known->place;
  return true;
}

bool CodeLocationCache::Learn(const Interpreter& interpreter, SafeMemory& memory, const LiveFrame& frame,
                              Strings& strings, format::PythonLocation& place) {
  if (memory.Read(memory.Read(frame.code + kObjectType) + kTypeName) != interpreter.code_type_name)
    return false;
  const Layout& layout = *interpreter.layout;
  const Characters file = ReadText(layout, memory, memory.Read(frame.code + layout.code.file));
  const Characters name = ReadText(layout, memory, memory.Read(frame.code + layout.code.name));
  const auto first_line = memory.Read<int32_t>(frame.code + layout.code.first_line);
  const uintptr_t table_object = memory.Read(frame.code + layout.code.lines);
  const Bytes table = memory.Bytes(table_object + kBytesData,
                                   std::min<size_t>(memory.Read(table_object + kObjectSize), kMaxTable));
  const Line line = LineAt(layout.lines, table, first_line, frame.offset);
  const int64_t number = line.number > 0 ? line.number : first_line;
  place.file = strings.Intern(AsUtf8(file, text_));
  place.function = strings.Intern(AsUtf8(name, text_));
  place.line = number > 0 && number <= format::PythonLocation::kLastLine ? static_cast<uint32_t>(number) : 0;

  const size_t bytes = file.bytes.size() + name.bytes.size() + line.bytes;
  if ((file.form & name.form & kCompact) == 0 || table.data() == nullptr || bytes > kRoomForCopies)
    return true;
  if (copies_ == nullptr) copies_ = static_cast<uint8_t*>(MapPrivate(kRoomForCopies));
  if (copies_ == nullptr) return true;
  if (copied_ + bytes > kRoomForCopies || known_.size() >= kMaxKnown) Forget();
  const auto keep = [&](uint16_t field, Bytes data, uint8_t form) {
    const uintptr_t object = Peek(frame.code + field);
    const Source source{object,
                        Peek(object + kObjectSize),
                        static_cast<uint32_t>(copied_),
                        static_cast<uint32_t>(data.size()),
                        field,
                        static_cast<uint16_t>(reinterpret_cast<uintptr_t>(data.data()) - object),
                        form};
    std::ranges::copy(data, copies_ + copied_);
    copied_ += data.size();
    return source;
  };
  known_.Set({frame.code, static_cast<uint64_t>(frame.offset)},
             {{keep(layout.code.file, file.bytes, file.form), keep(layout.code.name, name.bytes, name.form),
               keep(layout.code.lines, table.first(line.bytes), 0)},
              first_line,
              place});
  return true;
}

}  // namespace cudaledger::preload::python
