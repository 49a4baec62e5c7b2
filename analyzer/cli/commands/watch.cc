// cudaledger watch.
#include <fmt/core.h>
#include <unistd.h>

#include <iostream>
#include <sstream>
#include <thread>

#include "analyzer/cli/commands/commands.h"
#include "analyzer/cli/live_report.h"
#include "analyzer/cli/preload_setup.h"
#include "analyzer/cli/reporting.h"
#include "analyzer/cli/terminal.h"
#include "analyzer/render/text/text.h"

namespace cudaledger::analyzer {
namespace {

using Clock = std::chrono::steady_clock;

// Shows each refresh, on the whole terminal, as plain lines or in a file.
class Display {
 public:
  Display(LiveReport& live, const Invocation& invocation)
      : follower_(live), invocation_(invocation), options_(RenderOptionsOf(invocation.settings)) {
    options_.colour = WantsColour(STDOUT_FILENO);
  }

  absl::Status Show() {
    if (!invocation_.output_file.empty()) return Deliver(follower_.report(), invocation_, STDOUT_FILENO);
    if (!HasScreen()) return Print() ? absl::OkStatus() : FileError("cannot write the view");
    if (!terminal_) terminal_.emplace();
    const Terminal::Size size = Terminal::size();
    Terminal::Draw(Text({size.columns, size.rows, !LocaleIsUtf8()}));
    return absl::OkStatus();
  }

  // False if the user has quit.
  bool WaitUntil(Clock::time_point deadline) {
    if (!terminal_) return std::this_thread::sleep_until(deadline), true;
    Terminal::Event event;
    while ((event = terminal_->WaitUntil(deadline)) == Terminal::kRedraw) Show().IgnoreError();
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
    const std::string text = Text({0, 0, !LocaleIsUtf8()});
    // While nothing runs, a view is printed once.
    const bool idle = follower_.report().processes.empty() || follower_.ended();
    if (std::exchange(last_text_, text) == text && idle) return true;
    std::cout << std::exchange(separator_, "\n") << text;
    return !std::cout.flush().fail();
  }

  LiveReport& follower_;
  const Invocation& invocation_;
  RenderOptions options_;
  std::optional<Terminal> terminal_;
  std::string last_text_;
  const char* separator_ = "";
};

}  // namespace

int WatchCommand(const Invocation& invocation) {
  absl::StatusOr<AnalysisOptions> options = AnalysisOptionsOf(invocation);
  if (!options.ok()) return Refuse(options.status());
  const bool named = !invocation.operands.empty();
  const std::string path = named ? invocation.operands.front() : OutputFolder(invocation.settings);
  std::error_code error;
  std::filesystem::path awaited = std::filesystem::absolute(path, error);
  if (!awaited.has_filename()) awaited = awaited.parent_path();
  // That is more likely a slip than something to wait for.
  if (named && access(awaited.parent_path().c_str(), F_OK) != 0) return Refuse(FileError(path));

  LiveReport live(*std::move(options), invocation.pid, path);
  Display display(live, invocation);
  // The output folder usually holds an earlier run, and someone at a terminal has come for the next.
  bool may_end = named || invocation.pid != 0 || !HasScreen();
  bool had_ended = true;
  // A folder's file is kept fresh across a service's restarts.
  const bool lasting = !invocation.output_file.empty() && invocation.pid == 0;
  absl::Status earlier;
  const auto interval =
      std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(invocation.interval_seconds));
  for (uint64_t refreshes = 1;; ++refreshes) {
    const Clock::time_point start = Clock::now();
    absl::Status status = live.Refresh();
    if (status.ok()) status = display.Show();
    // A file that has been kept fresh so far outlasts a full disk.
    if (!status.ok() && lasting && refreshes != 1) {
      if (status != earlier) Complain("warning: " + std::string(status.message()));
    } else if (!status.ok()) {
      display.Close(false);
      return Refuse(status);
    }
    earlier = status;
    const bool ended = live.ended();
    may_end = (may_end || !ended) && !(lasting && live.may_resume());
    if (refreshes == invocation.count || (ended && may_end && (had_ended || !live.may_resume()))) break;
    had_ended = ended;
    // However large the ledger, reading it takes at most half of one processor.
    if (!display.WaitUntil(start + std::max(interval, 2 * (Clock::now() - start)))) return 0;
  }
  const bool seen = !live.report().processes.empty();
  display.Close(seen);
  return seen || lasting ? 0 : Refuse(absl::NotFoundError(live.awaited()));
}

}  // namespace cudaledger::analyzer
