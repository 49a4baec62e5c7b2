// Redraws the line from a thread of its own, since one step of a report can take long.
#include "analyzer/cli/progress.h"

#include <fmt/core.h>
#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <system_error>

namespace cudaledger::analyzer {
namespace {

using namespace std::chrono_literals;

struct Line {
  // Short enough for any terminal, since a line that wraps cannot be redrawn.
  void Draw(const std::string& text) {
    const std::string bytes = "\r\x1b[K" + text;
    if (shown || !text.empty()) shown = write(fd, bytes.data(), bytes.size()) > 0 && !text.empty();
  }

  std::mutex mutex;
  std::condition_variable ended;
  int fd = -1;
  std::string activity;
  bool shown = false;
} line;

void Paint() {
  const auto start = std::chrono::steady_clock::now();
  std::unique_lock lock(line.mutex);
  for (auto wait = 1000ms; !line.ended.wait_for(lock, wait, [] { return line.fd < 0; }); wait = 250ms) {
    // A job in the background must not write over the foreground's line.
    if (line.activity.empty() || tcgetpgrp(line.fd) != getpgrp()) continue;
    line.Draw(
        fmt::format("cudaledger: {}, {} s", line.activity, (std::chrono::steady_clock::now() - start) / 1s));
  }
}

}  // namespace

Progress::Progress(int fd) {
  const char* terminal = std::getenv("TERM");
  if (isatty(fd) != 1 || (terminal != nullptr && std::string_view(terminal) == "dumb")) return;
  line.fd = fd;
  line.activity = "reading";
  try {
    painter_ = std::thread(Paint);
  } catch (const std::system_error&) {
    line.fd = -1;
  }
}

Progress::~Progress() {
  if (!painter_.joinable()) return;
  {
    const std::lock_guard lock(line.mutex);
    line.Draw("");
    line.fd = -1;
  }
  line.ended.notify_one();
  painter_.join();
}

void Progress::Say(std::string activity) {
  const std::lock_guard lock(line.mutex);
  line.activity = std::move(activity);
  if (line.activity.empty()) line.Draw("");
}

void Progress::SayLedger(size_t index, size_t count) {
  Say(count == 1 ? "analysing the ledger" : fmt::format("analysing ledger {} of {}", index + 1, count));
}

}  // namespace cudaledger::analyzer
