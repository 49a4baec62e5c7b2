// A program of creates and releases, which runs through the preload's own ledger on a simulated clock.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

namespace cudaledger::trends {

// Lines are those of app.py. Stacks through one line differ in their caller.
struct Place {
  int line = 1;
  int caller = 0;
  bool in_library = false;  // Numba keeps what is made there.
};

class Program {
 public:
  static constexpr double kNever = HUGE_VAL;
  enum Ending : uint8_t { kRunning, kKilled, kAborted, kExited };

  // A device buffer that lives from `created` to `released`, in seconds.
  void Buffer(Place place, double created, double released = kNever, double bytes = 1 << 20) {
    buffers_.push_back({place, created, released, static_cast<uint64_t>(bytes)});
  }
  void FailCreate(Place place, double seconds, double bytes) {
    failures_.push_back({place, seconds, kNever, static_cast<uint64_t>(bytes)});
  }
  // Releases all that is alive at `start`, oldest first, within `length` seconds. Nothing is created after
  // it.
  void CleanUp(double start, double length);
  // Puts off all that follows `start` by `length` seconds, as a debugger or a suspended job does.
  void Pause(double start, double length);

  // The bytes of its ledger at the end. Without `lifetimes` it is as early releases wrote it.
  std::string Run(double seconds, Ending ending, bool lifetimes = true) const;

 private:
  struct Life {
    Place place;
    double created;
    double released;
    uint64_t bytes;
  };

  std::vector<Life> buffers_;
  std::vector<Life> failures_;
};

}  // namespace cudaledger::trends
