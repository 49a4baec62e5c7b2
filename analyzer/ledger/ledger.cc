// A ledger's strings and metadata.
#include "analyzer/ledger/ledger.h"

namespace cudaledger::analyzer {

std::string_view Ledger::String(format::StringId id) const {
  const auto found = strings.find(id);
  return found == strings.end() ? std::string_view() : found->second;
}

format::StringId Ledger::AddString(std::string_view text) {
  if (text.empty()) return {};
  text = text.substr(0, format::kMaxStringSize);
  constexpr size_t kUnit = sizeof(format::StringHeader);
  constexpr size_t kPerBlock = format::kBlockPayload / kUnit;
  size_t id = strings.empty()
                  ? 1
                  : strings.rbegin()->first + format::StringSize(strings.rbegin()->second.size()) / kUnit;
  if (id % kPerBlock + format::StringSize(text.size()) / kUnit > kPerBlock) id += kPerBlock - id % kPerBlock;
  return strings.emplace(static_cast<format::StringId>(id), text).first->first;
}

std::vector<std::string_view> Ledger::MetadataOf(std::string_view key) const {
  std::vector<std::string_view> values;
  metadata.ForEach([&](uint32_t, const format::Metadata& entry) {
    if (String(entry.key) == key) values.push_back(String(entry.value));
  });
  return values;
}

std::string Ledger::LastMetadata(std::string_view key) const {
  const std::vector<std::string_view> values = MetadataOf(key);
  return values.empty() ? "" : std::string(values.back());
}

const KindInfo& KindNamed(std::string_view name) {
  if (const KindInfo* known = FindKind(name)) return *known;
  if (const KindInfo* blocks = FindPool(name)) return *blocks;
  static auto& unknown = *new std::map<std::string, KindInfo, std::less<>>;
  const auto [entry, fresh] = unknown.try_emplace(std::string(name));
  const char* own = entry->first.c_str();
  if (fresh) entry->second = {own, own, own, 0, nullptr, nullptr};
  return entry->second;
}

const format::Search* Ledger::LatestSearch() const {
  const format::Search* latest = nullptr;
  searches.ForEach([&](uint32_t, const format::Search& search) {
    if (search.trigger <= format::Search::kRequest && (latest == nullptr || search.version > latest->version))
      latest = &search;
  });
  return latest;
}

}  // namespace cudaledger::analyzer
