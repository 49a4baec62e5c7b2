// A fixture that plays one process on a device, with NVML's figures for it and for the rest of the device.
#pragma once

#include "tests/unit/played_run.h"

namespace cudaledger {

inline constexpr double kContext = 500 * kMiB;

// A process with one context.
class Accounts : public PlayedRun {
 protected:
  const Process& Play(double seconds) {
    const format::SiteId retain = Holding("primary_context", Stack({{"libcublas.so.13", 1}}),
                                          [this](double time) { return time > opened_at_; });
    ledger.contexts.Add({0,
                         1,
                         1,
                         0,
                         static_cast<uint64_t>(kContext),
                         90 << 20,
                         retain,
                         0,
                         1,
                         format::CostSource::kProcess,
                         {}});
    const Shape own = [this](double time) { return (time > opened_at_ ? kContext : 0) + device_(time); };
    if (has_nvml_figure_) Gauge(format::Quantity::kDeviceProcess, 0, own);
    Gauge(format::Quantity::kDeviceUsed, 0, [own, this](double time) { return own(time) + others_(time); });
    Gauge(format::Quantity::kResident, -1,
          [this](double time) { return (time > opened_at_ ? 110 : 20) * kMiB + host_(time); });
    return PlayedRun::Play(seconds);
  }

  static Cause::Type TypeOf(const Process& process) { return process.conclusion.causes.front().type; }
  static double Growth(const Account& account, Share::Type type) {
    const Share* share = account.Find(type);
    return share == nullptr ? 0 : share->growth / account.growth;
  }

  double opened_at_ = 0.3;
  bool has_nvml_figure_ = true;
  Shape device_ = [](double) { return 0; };
  Shape others_ = device_;
  Shape host_ = device_;
};

}  // namespace cudaledger
