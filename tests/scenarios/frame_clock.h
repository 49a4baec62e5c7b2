// Paces a scenario's frames, so that its shapes keep their place in the run on a loaded machine.
#pragma once

#include <chrono>
#include <thread>

namespace scenario {

class FrameClock {
 public:
  static constexpr int kFrames = 2000;

  // After a late frame, the next ones sleep less until they are on schedule again.
  void EndFrame() { std::this_thread::sleep_until(next_ += std::chrono::milliseconds(3)); }

 private:
  std::chrono::steady_clock::time_point next_ = std::chrono::steady_clock::now();
};

}  // namespace scenario
