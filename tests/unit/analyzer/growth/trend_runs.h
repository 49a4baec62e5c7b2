// Plays a shape as one site of a process: with the driver's start-up, stalls and a final clean-up.
#pragma once

#include "analyzer/growth/trend.h"
#include "analyzer/model/site.h"
#include "tests/unit/analyzer/growth/trend_shapes.h"

namespace cudaledger::analyzer::testing {

// A run of five seconds to five weeks.
class RandomRun {
 public:
  explicit RandomRun(Dice& dice) : dice_(dice) {
    seconds_ = dice.Chance(0.4) ? dice.Between(5, 15) : dice.Magnitude(15, 35 * 86400);
    exits_ = dice.Chance(0.5);
    ready_ = dice.Magnitude(0.3, 2);
    for (int stall = 0; stall < 3; ++stall) {
      const double length = dice.Chance(0.3) ? seconds_ * dice.Magnitude(0.002, 0.04) : 0;
      stalls_.push_back(
          {ready_ + (seconds_ - ready_) * (stall + dice.Between(0, 1)) / 3, length, dice.Chance(0.5)});
    }
  }

  double seconds() const { return seconds_; }
  Run AsRun(const Shape& shape, uint64_t bucket_us) const { return {bucket_us, exits_ || shape.tidies_up}; }

  bool SamplerIsStopped(double now) const {
    for (const Stall& stall : stalls_)
      if (stall.of_sampler && now >= stall.at && now < stall.at + stall.length) return true;
    return false;
  }

  // Gives what the site holds at rising times.
  std::function<double(double)> Site(const Shape& shape) const {
    const double clean_up = shape.tidies_up ? seconds_ * dice_.Magnitude(0.001, 0.08) : 0;
    const double idle = shape.tidies_up ? seconds_ * dice_.Magnitude(0.001, 0.08) : 0;
    const double done = seconds_ - clean_up - idle;
    const double start = Worked(ready_);
    const double work = Worked(done) - start;
    return [=, this, level = shape.make({dice_, work}), component = 0.0, held = 0.0](double now) mutable {
      if (now < ready_) return 0.0;
      component = std::max(component, (Worked(now) - start) / work);
      if (now <= done) return held = level(component);
      return std::floor(held * std::max(0.0, 1 - (now - done) / clean_up));
    };
  }

 private:
  struct Stall {
    double at;
    double length;
    bool of_sampler;  // As well as of the program.
  };

  double Worked(double now) const {
    double lost = 0;
    double until = 0;
    for (const Stall& stall : stalls_) {
      lost += std::max(0.0, std::min(now, stall.at + stall.length) - std::max(stall.at, until));
      until = std::max(until, stall.at + stall.length);
    }
    return now - lost;
  }

  Dice& dice_;
  double seconds_;
  double ready_;
  bool exits_;
  std::vector<Stall> stalls_;  // In order.
};

}  // namespace cudaledger::analyzer::testing
