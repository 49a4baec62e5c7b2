// A fixture that plays sites and gauges over a simulated run, and judges the ledger that results.
#pragma once

#include <gtest/gtest.h>

#include "analyzer/findings/analysis.h"
#include "tests/unit/sample_history.h"
#include "tests/unit/sample_ledger.h"

namespace cudaledger {

inline constexpr double kMiB = 1 << 20;
inline constexpr double kHour = 3600;

class PlayedRun : public testing::Test, protected LedgerBuilder {
 protected:
  using Shape = std::function<double(double)>;

  PlayedRun() {
    ledger.header.status.ending.Set(0);
    ledger.state = State::kRunning;
  }

  // Holds `count(seconds)` handles of `size` bytes.
  format::SiteId Holding(std::string_view kind, format::StackId stack, const Shape& count, double size = 0) {
    const format::SiteId site = Site(kind, stack);
    script_.sites[site] = [=](double time) {
      const auto handles = static_cast<uint64_t>(count(time));
      return Held{handles, handles * static_cast<uint64_t>(size)};
    };
    return site;
  }
  format::StackId Line(uint64_t offset, uint64_t caller = 0) {
    return Stack({{"app", offset}, {"app", caller}});
  }

  void Gauge(format::Quantity quantity, int16_t device, const Shape& value) {
    script_.gauges[{quantity, device}] = [=](double time) { return static_cast<uint64_t>(value(time)); };
  }

  const Process& Play(double seconds, AnalysisOptions options = {}) {
    for (const auto& [site, held_at] : script_.sites) {
      const Held held = held_at(seconds);
      ledger.sites.slots[site].counters.live_bytes.Set(held.bytes);
      for (uint64_t i = 0; i < held.count; ++i)
        Handle({0, site, ++value_, held.bytes / held.count, 0, 0, 0, owners_[site], ids_[site]});
    }
    PlayHistory(ledger, seconds, script_);
    analysis_.emplace(std::move(options)).Add(ledger);
    return analysis_->report().processes.back();
  }

  HistoryScript script_;
  // For the handles of a site.
  std::map<format::SiteId, uint32_t> owners_;
  std::map<format::SiteId, uint32_t> ids_;
  std::optional<Analysis> analysis_;

 private:
  uint64_t value_ = 0;
};

}  // namespace cudaledger
