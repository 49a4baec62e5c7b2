// Fuzzes the reader and all that follows it. Random bytes would fail the first checksum, so the input is a
// list of changes to a sample ledger: some made before it is checksummed, as by a hostile writer, and some
// after.
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "analyzer/ledger/history.h"
#include "analyzer/ledger/writer.h"
#include "analyzer/render/export/export.h"
#include "analyzer/render/html/html.h"
#include "analyzer/render/json/json.h"
#include "analyzer/render/text/text.h"
#include "analyzer/suppress/suppress.h"
#include "tests/unit/analyzer/fixtures/sample_ledger.h"

namespace cudaledger::analyzer {
namespace {

struct Change {
  uint8_t target;
  uint8_t place[2];
  char value;

  size_t Place() const { return size_t{place[0]} | size_t{place[1]} << 8; }
};

// Targets below the first of these are tables, in turn.
enum Target : uint8_t { kString = 20, kStatus, kBlockHeader, kByte, kCut, kTargets };

void ChangeContent(Ledger& ledger, const Change& change) {
  const int target = change.target % kTargets;
  int tables = 0;
  ForEachTable(ledger, [&](const auto&) { ++tables; });
  int number = 0;
  ForEachTable(ledger, [&](auto& table) {
    if (number++ != target % tables || target >= kString || table.slots.empty()) return;
    reinterpret_cast<char*>(
        table.slots.data())[change.Place() % (table.slots.size() * sizeof table.slots[0])] = change.value;
  });
  if (target == kString) {
    std::string& text =
        std::next(ledger.strings.begin(), static_cast<ptrdiff_t>(change.place[0] % ledger.strings.size()))
            ->second;
    text[change.place[1] % text.size()] = change.value;
  }
  if (target == kStatus) {
    auto* counters = reinterpret_cast<format::Counter*>(&ledger.header.status);
    counters[change.place[0] % (sizeof(format::Status) / sizeof *counters)].Set(uint64_t{change.place[1]}
                                                                                << (change.value & 31));
  }
}

void ChangeFile(std::string& bytes, const Change& change) {
  const size_t block = change.place[0] % (bytes.size() / format::kBlockSize) * format::kBlockSize;
  if (change.target % kTargets == kByte)
    bytes[block + change.place[1] + change.target / kTargets * 64] = change.value;
  if (change.target % kTargets != kBlockHeader) return;
  bytes[block + change.place[1] % 24] = change.value;
  const uint32_t checksum = format::ChecksumOf(&bytes[block], sizeof(format::BlockHeader));
  std::memcpy(&bytes[block], &checksum, sizeof checksum);
}

void Check(std::string_view bytes) {
  const absl::StatusOr<Ledger> ledger = ReadBytes(bytes);
  if (!ledger.ok()) return;
  const History history = ReadHistory(*ledger);
  for (const format::SiteId site : history.sites) {
    const Holdings held = history.Site(site);
    if (held.count.low.size() != history.buckets || held.bytes.mean.size() != history.buckets) std::abort();
  }
  const RenderOptions everything{{}, true, true, false};
  const std::string text = Rendered(*ledger, RenderText) + Rendered(*ledger, RenderText, everything) +
                           Rendered(*ledger, RenderSuppressions) + Rendered(*ledger, RenderFolded) +
                           Rendered(*ledger, RenderJunit) + Rendered(*ledger, RenderPrometheus) +
                           Rendered(*ledger, RenderHtml);
  if (std::ranges::any_of(text, [](char c) { return c != '\n' && static_cast<unsigned char>(c) < ' '; }))
    std::abort();
  if (!nlohmann::json::accept(Rendered(*ledger, RenderJson, everything))) std::abort();
  if (!nlohmann::json::accept(Rendered(*ledger, RenderTrace)) || Rendered(*ledger, RenderPprof).empty())
    std::abort();
  if (!ReadBytes(Serialize(*ledger)).ok()) std::abort();
}

}  // namespace
}  // namespace cudaledger::analyzer

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using cudaledger::analyzer::Change;
  const std::span changes(reinterpret_cast<const Change*>(data), size / sizeof(Change));
  static const cudaledger::analyzer::Ledger sample = cudaledger::analyzer::SampleLedger(6);
  cudaledger::analyzer::Ledger ledger = sample;
  for (const Change& change : changes) ChangeContent(ledger, change);
  std::string bytes = Serialize(ledger);
  for (const Change& change : changes) ChangeFile(bytes, change);
  if (!changes.empty() && changes.back().target == cudaledger::analyzer::kCut)
    bytes.resize(changes.back().Place() * 3 % bytes.size());
  cudaledger::analyzer::Check(bytes);
  cudaledger::analyzer::Check({reinterpret_cast<const char*>(data), size});
  return 0;
}
