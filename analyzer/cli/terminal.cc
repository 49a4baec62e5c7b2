// Switches to the alternate screen and to single keys. Signal handlers switch back, so that Ctrl-C need not
// wait for a large ledger to be read.
#include "analyzer/cli/terminal.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <string>

#include "absl/strings/ascii.h"

namespace cudaledger::analyzer {
namespace {

// The alternate screen, no cursor, and no wrapping of a line with wide characters.
constexpr std::string_view kEnter = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr std::string_view kLeave = "\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l";
constexpr int kHandled[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2,  SIGPIPE, SIGXCPU,
                            SIGABRT, SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,  SIGTSTP, SIGWINCH, SIGCONT};

termios original;
volatile sig_atomic_t has_original = 0;
volatile sig_atomic_t entered = 0;
volatile sig_atomic_t outdated = 0;

void Write(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(STDOUT_FILENO, text.data(), text.size());
    if (written < 0 && errno != EINTR) return;
    if (written > 0) text.remove_prefix(static_cast<size_t>(written));
  }
}

// In the background, the terminal is the shell's.
bool InForeground() {
  const pid_t group = tcgetpgrp(STDOUT_FILENO);
  return group <= 0 || group == getpgrp();
}

void Enter() {
  if (!InForeground()) return;
  if (entered == 0) {
    has_original = tcgetattr(STDIN_FILENO, &original) == 0;
    entered = 1;
    Write(kEnter);
  }
  // After a SIGSTOP the screen is still ours, but the shell has changed the modes.
  termios keys = original;
  keys.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  keys.c_cc[VMIN] = 1;
  keys.c_cc[VTIME] = 0;
  if (has_original != 0) tcsetattr(STDIN_FILENO, TCSANOW, &keys);
}

void Leave() {
  if (entered == 0) return;
  if (has_original != 0 && InForeground()) tcsetattr(STDIN_FILENO, TCSANOW, &original);
  Write(kLeave);
  entered = 0;
}

sigset_t SetOf(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

void OnSignal(int signal) {
  const int error = errno;
  if (signal != SIGWINCH && signal != SIGCONT) {
    Leave();
    struct sigaction usual {
    }, own{};
    usual.sa_handler = SIG_DFL;
    sigaction(signal, &usual, &own);
    raise(signal);
    const sigset_t only = SetOf({signal});
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
    // Only a stop comes back.
    sigaction(signal, &own, nullptr);
  }
  if (signal != SIGWINCH) Enter();
  outdated = 1;
  errno = error;
}

// Holds back the signals after which the view must be drawn again.
struct Uninterrupted {
  Uninterrupted() {
    const sigset_t held = SetOf({SIGTSTP, SIGCONT, SIGWINCH});
    sigprocmask(SIG_BLOCK, &held, &before);
  }
  ~Uninterrupted() { sigprocmask(SIG_SETMASK, &before, nullptr); }

  sigset_t before;
};

}  // namespace

bool HasScreen() {
  const char* name = std::getenv("TERM");
  return isatty(STDOUT_FILENO) == 1 && (name == nullptr || std::string_view(name) != "dumb");
}

bool LocaleIsUtf8() {
  for (const char* variable : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const char* value = std::getenv(variable);
    if (value == nullptr || *value == '\0') continue;
    const std::string name = absl::AsciiStrToLower(value);
    return name.find("utf-8") != std::string::npos || name.find("utf8") != std::string::npos;
  }
  return false;
}

Terminal::Terminal() : has_keys_(isatty(STDIN_FILENO) == 1) {
  const Uninterrupted uninterrupted;
  struct sigaction own {};
  own.sa_handler = OnSignal;
  own.sa_flags = SA_RESTART;
  own.sa_mask = SetOf({SIGTSTP, SIGCONT});
  for (const int signal : kHandled) {
    struct sigaction earlier {};
    sigaction(signal, nullptr, &earlier);
    if (earlier.sa_handler != SIG_IGN && sigaction(signal, &own, nullptr) == 0)
      replaced_.emplace_back(signal, earlier);
  }
  Enter();
}

Terminal::~Terminal() {
  const Uninterrupted uninterrupted;
  Leave();
  for (const auto& [signal, earlier] : replaced_) sigaction(signal, &earlier, nullptr);
}

Terminal::Size Terminal::size() {
  winsize window{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
  // A serial console knows no size.
  return {window.ws_col != 0 ? window.ws_col : 80U, window.ws_row != 0 ? window.ws_row : 24U};
}

void Terminal::Draw(std::string_view lines) {
  const Uninterrupted uninterrupted;
  // A shell's fg sends no signal to a job that is running.
  if (entered == 0) Enter();
  if (entered == 0) return;
  // A newline after the last row would scroll.
  if (lines.ends_with('\n')) lines.remove_suffix(1);
  std::string text = "\x1b[H\x1b[K";
  for (size_t end; (end = lines.find('\n')) != std::string_view::npos; lines.remove_prefix(end + 1))
    text.append(lines.substr(0, end + 1)).append("\x1b[K");
  Write(text.append("\x1b[J").append(lines));
}

Terminal::Event Terminal::WaitUntil(std::chrono::steady_clock::time_point deadline) {
  const Uninterrupted uninterrupted;
  while (outdated == 0) {
    const int64_t left =
        std::max<int64_t>((deadline - std::chrono::steady_clock::now()) / std::chrono::nanoseconds(1), 0);
    const timespec pause{left / 1'000'000'000, left % 1'000'000'000};
    pollfd watched[] = {{has_keys_ && entered != 0 ? STDIN_FILENO : -1, POLLIN, 0}, {STDOUT_FILENO, 0, 0}};
    const int ready = ppoll(watched, std::size(watched), &pause, &uninterrupted.before);
    if (ready == 0 || (ready < 0 && errno != EINTR)) return kTimeUp;
    if (ready < 0) continue;
    // The terminal has hung up.
    if (watched[1].revents != 0) return kQuit;
    char key = 0;
    has_keys_ = read(STDIN_FILENO, &key, 1) == 1;
    if (key == 'q' || key == 'Q') return kQuit;
  }
  outdated = 0;
  return kRedraw;
}

}  // namespace cudaledger::analyzer
