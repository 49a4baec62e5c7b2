// A line on the terminal that says what a slow report is doing.
#pragma once

#include <cstddef>
#include <string>
#include <thread>

namespace cudaledger::analyzer {

// Shows nothing in its first second, nor unless `fd` is a terminal that the process has to itself. There is
// only one at a time; without one, the static functions do nothing.
class Progress {
 public:
  explicit Progress(int fd);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  static void Say(std::string activity);
  static void SayLedger(size_t index, size_t count);
  // Clears the line, for other output, until the next Say.
  static void Hide() { Say(""); }

 private:
  std::thread painter_;
};

}  // namespace cudaledger::analyzer
