// Fields of text, each ended by a zero byte: a title, then for each address its module, offset, symbol and
// number of places, and each place's function, file and line.
#include "analyzer/symbols/saved_symbols.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <span>

namespace cudaledger::analyzer {
namespace {

constexpr std::string_view kTitle = "symbols 1";
// Many stacks can show one address, so these bound what a crafted file costs.
constexpr size_t kMaxPlaces = 256;
constexpr size_t kMaxField = 32 * 1024;

class Fields {
 public:
  explicit Fields(std::string_view content) : rest_(content) {}

  std::string_view Text() {
    const size_t end = rest_.find('\0');
    sound_ &= end <= kMaxField;
    const std::string_view text = sound_ ? rest_.substr(0, end) : std::string_view();
    rest_.remove_prefix(sound_ ? end + 1 : rest_.size());
    return text;
  }

  template <class Integer>
  Integer Number() {
    const std::string_view text = Text();
    Integer value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    sound_ &= error == std::errc() && end == text.data() + text.size();
    return value;
  }

  bool done() const { return rest_.empty(); }
  bool sound() const { return sound_; }

 private:
  std::string_view rest_;
  bool sound_ = true;
};

}  // namespace

std::string Encode(const SavedSymbols& symbols) {
  std::string content;
  const auto add = [&](const auto&... fields) {
    (content.append(fmt::format("{}", fields), 0, kMaxField).push_back('\0'), ...);
  };
  add(kTitle);
  for (const auto& [address, resolved] : symbols) {
    const auto places = std::span(resolved.places).last(std::min(resolved.places.size(), kMaxPlaces));
    add(address.first, address.second, resolved.symbol, places.size());
    for (const SourcePlace& place : places) add(place.function, place.file, place.line);
  }
  return content;
}

bool HoldsSymbols(std::string_view content) { return Fields(content).Text() == kTitle; }

SavedSymbols DecodeSymbols(std::string_view content) {
  Fields fields(content);
  if (fields.Text() != kTitle) return {};
  SavedSymbols symbols;
  while (!fields.done()) {
    const auto module = fields.Number<uint32_t>();
    const auto offset = fields.Number<uint64_t>();
    Resolved resolved{std::string(fields.Text()), {}};
    const auto count = fields.Number<size_t>();
    if (count == 0 || count > kMaxPlaces) return {};
    resolved.places.resize(count);
    for (SourcePlace& place : resolved.places) {
      place.function = fields.Text();
      place.file = fields.Text();
      place.line = fields.Number<int>();
    }
    if (!fields.sound()) return {};
    symbols.try_emplace({module, offset}, std::move(resolved));
  }
  return symbols;
}

}  // namespace cudaledger::analyzer
