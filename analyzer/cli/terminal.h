// The terminal as a full-screen view uses it.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace cudaledger::analyzer {

// Whether stdout is a terminal that can move its cursor.
bool HasScreen();
bool LocaleIsUtf8();

// Takes over the terminal, and gives it back at its end, at a fatal signal and during Ctrl-Z. There is only
// one at a time.
class Terminal {
 public:
  struct Size {
    size_t columns;
    size_t rows;
  };
  enum Event : uint8_t { kTimeUp, kRedraw, kQuit };

  Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  static Size size();
  // Replaces what is shown with these lines, each ended by a newline.
  static void Draw(std::string_view lines);
  Event WaitUntil(std::chrono::steady_clock::time_point deadline);

 private:
  std::vector<std::pair<int, struct sigaction>> replaced_;
  bool has_keys_;
};

}  // namespace cudaledger::analyzer
