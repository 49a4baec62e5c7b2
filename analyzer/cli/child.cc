// Forks, executes and waits, leaving the command's descriptors and signal settings as they were given.
#include "analyzer/cli/child.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "analyzer/os/file.h"

namespace cudaledger::analyzer {
namespace {

constexpr int kForwarded[] = {SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM, SIGWINCH};

// The terminal signals the whole foreground group, so the child has had those already. A hang-up goes to
// the session's leader alone.
bool ChildHasHad(const siginfo_t& signal, pid_t child) {
  if (signal.si_code != SI_KERNEL) return signal.si_pid == child;
  return signal.si_signo != SIGALRM && getpgid(child) == getpgrp() &&
         !(signal.si_signo == SIGHUP && getsid(0) == getpid());
}

}  // namespace

ChildResult RunChild(const std::vector<std::string>& command, const Variables& variables,
                     const std::function<void()>& started,
                     const std::function<void(const ChildResult&)>& ended) {
  std::vector<char*> arguments(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) arguments[i] = const_cast<char*>(command[i].c_str());
  sigset_t awaited, original;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGCHLD);
  for (const int signal : kForwarded) sigaddset(&awaited, signal);
  int failure[2];
  if (pipe2(failure, O_CLOEXEC) != 0) return {0, 0, errno};
  const File failure_in(failure[0]);
  sigprocmask(SIG_BLOCK, &awaited, &original);
  const sighandler_t on_child = signal(SIGCHLD, SIG_DFL);

  ChildResult result{fork()};
  if (result.pid == 0) {
    for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
    signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &original, nullptr);
    execvp(arguments[0], arguments.data());
    const int error = errno;
    _exit(write(failure[1], &error, sizeof error) < 0 ? 126 : 127);
  }
  if (result.pid < 0) result.start_error = errno;
  close(failure[1]);
  if (int error = 0; read(failure_in.fd(), &error, sizeof error) == sizeof error) result.start_error = error;

  started();
  while (result.pid > 0 && waitpid(result.pid, &result.wait_status, WNOHANG) == 0) {
    siginfo_t signal;
    if (sigwaitinfo(&awaited, &signal) > 0 && signal.si_signo != SIGCHLD && !ChildHasHad(signal, result.pid))
      kill(result.pid, signal.si_signo);
  }
  ended(result);
  // Signals that were meant for the command must not cut the report short; later ones may.
  const timespec at_once{};
  while (sigtimedwait(&awaited, nullptr, &at_once) > 0) continue;
  sigprocmask(SIG_SETMASK, &original, nullptr);
  return result;
}

}  // namespace cudaledger::analyzer
