// Guards that keep the preload's work from showing in the calling thread.
#pragma once

#include <fcntl.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

// Initial-exec: the other models may call malloc on a thread's first access.
#define CUDALEDGER_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) constinit thread_local
#define CUDALEDGER_EXPORT __attribute__((visibility("default")))

namespace cudaledger::preload {

struct NonCopyable {
  NonCopyable() = default;
  NonCopyable(const NonCopyable&) = delete;
  NonCopyable& operator=(const NonCopyable&) = delete;
};

class ErrnoSaver : NonCopyable {
 public:
  ~ErrnoSaver() { errno = saved_; }

 private:
  int saved_ = errno;
};

// For work that uses files: holds back cancellation and signal handlers, and keeps errno.
class ScopedBlockSignals : NonCopyable {
 public:
  ScopedBlockSignals() {
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
    sigset_t held;
    sigfillset(&held);
    // A seccomp filter's trap is fatal when it is blocked.
    sigdelset(&held, SIGSYS);
    pthread_sigmask(SIG_BLOCK, &held, &mask_);
  }
  ~ScopedBlockSignals() {
    pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
    pthread_setcancelstate(cancel_state_, nullptr);
  }

 private:
  ErrnoSaver errno_;
  int cancel_state_ = 0;
  sigset_t mask_;
};

// Descriptors are held only for a moment, since programs close those that they do not know.
class UniqueFd : NonCopyable {
 public:
  // A program that has closed a standard stream may still write to its number.
  explicit UniqueFd(int fd) : fd_(fd) {
    if (fd < 0 || fd > STDERR_FILENO) return;
    fd_ = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
  }
  ~UniqueFd() {
    const ErrnoSaver keep;
    if (fd_ >= 0) close(fd_);
  }

  // Like open. On the sampler's thread it gives a high number, which is unlikely to mean anything to the
  // program, or to a sanitizer or another preload that sees it in a later call.
  static int OpenAtHighNumber(const char* path, int flags) {
    if (min_high_number == 0) return open(path, flags);
    const long low = syscall(SYS_openat, AT_FDCWD, path, flags);
    if (low < 0) return -1;
    const long high = syscall(SYS_fcntl, low, F_DUPFD_CLOEXEC, min_high_number);
    syscall(SYS_close, low);
    return static_cast<int>(high);
  }
  static inline CUDALEDGER_THREAD_LOCAL int min_high_number = 0;

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

}  // namespace cudaledger::preload
