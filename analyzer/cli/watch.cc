// cudaledger watch.
#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <iostream>
#include <sstream>
#include <thread>

#include "analyzer/cli/follower.h"
#include "analyzer/cli/preload_setup.h"
#include "analyzer/cli/reporting.h"
#include "analyzer/cli/terminal.h"
#include "analyzer/render/live_view.h"

namespace cudaledger {
namespace {

using Clock = std::chrono::steady_clock;

// Shows each refresh, on the whole terminal or as plain lines.
class Display {
 public:
  Display(Follower& follower, const Settings& settings)
      : follower_(follower), options_(RenderOptionsOf(settings)) {
    options_.colour = WantsColour(STDOUT_FILENO);
  }

  // False if nobody reads it.
  bool Show() {
    if (!HasScreen()) return Print();
    if (!terminal_) terminal_.emplace();
    const Terminal::Size size = Terminal::size();
    Terminal::Draw(Text({size.columns, size.rows, !LocaleIsUtf8()}));
    return true;
  }

  // False if the user has quit.
  bool WaitUntil(Clock::time_point deadline) {
    if (!terminal_) return std::this_thread::sleep_until(deadline), true;
    Terminal::Event event;
    while ((event = terminal_->WaitUntil(deadline)) == Terminal::kRedraw) Show();
    return event == Terminal::kTimeUp;
  }

  // The full-screen view vanishes, so its last state is printed.
  void Close(bool keep_last) {
    if (!terminal_) return;
    terminal_.reset();
    if (keep_last) std::cout << Text({Terminal::size().columns, 0, !LocaleIsUtf8()}) << std::flush;
  }

 private:
  std::string Text(const Viewport& viewport) {
    std::ostringstream text;
    RenderLiveView(follower_.report(), follower_.awaited(), options_, viewport, text);
    return text.str();
  }

  bool Print() {
    const bool waiting = follower_.report().processes.empty();
    if (std::exchange(was_waiting_, waiting) && waiting) return true;
    std::cout << std::exchange(separator_, "\n") << Text({0, 0, !LocaleIsUtf8()});
    return !std::cout.flush().fail();
  }

  Follower& follower_;
  RenderOptions options_;
  std::optional<Terminal> terminal_;
  bool was_waiting_ = false;
  const char* separator_ = "";
};

}  // namespace

int WatchCommand(const Invocation& invocation) {
  absl::StatusOr<AnalysisOptions> options = AnalysisOptionsOf(invocation.settings);
  if (!options.ok()) return Refuse(options.status());
  const bool named = !invocation.operands.empty();
  const std::string path = named ? invocation.operands.front() : OutputFolder(invocation.settings);
  std::error_code error;
  std::filesystem::path awaited = std::filesystem::absolute(path, error);
  if (!awaited.has_filename()) awaited = awaited.parent_path();
  // That is more likely a slip than something to wait for.
  if (named && access(awaited.parent_path().c_str(), F_OK) != 0) return Refuse(FileError(path));

  Follower follower(*std::move(options), invocation.pid, path);
  Display display(follower, invocation.settings);
  // The output folder usually holds an earlier run, and someone at a terminal has come for the next.
  bool may_end = named || invocation.pid != 0 || !HasScreen();
  bool had_ended = true;
  const auto interval =
      std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(invocation.interval_seconds));
  for (uint64_t refreshes = 1;; ++refreshes) {
    const Clock::time_point start = Clock::now();
    if (const absl::Status refreshed = follower.Refresh(); !refreshed.ok()) {
      display.Close(false);
      return Refuse(refreshed);
    }
    if (!display.Show()) return Refuse(FileError("cannot write the view"));
    const bool ended = follower.ended();
    may_end |= !ended;
    if (refreshes == invocation.count || (ended && may_end && (had_ended || !follower.may_resume()))) break;
    had_ended = ended;
    // However large the ledger, reading it takes at most half of one processor.
    if (!display.WaitUntil(start + std::max(interval, 2 * (Clock::now() - start)))) return 0;
  }
  const bool seen = !follower.report().processes.empty();
  display.Close(seen);
  return seen ? 0 : Refuse(absl::NotFoundError(follower.awaited()));
}

}  // namespace cudaledger
