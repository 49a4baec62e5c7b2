// Reads words that an unwind needs without ever faulting, and remembers which they were.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <span>

#include "config/settings.h"
#include "preload/base/scoped_guards.h"

namespace cudaledger::preload {

struct StackWord {
  uintptr_t address;
  uintptr_t value;
};

// Frames may hold a sanitizer's poisoned zones.
__attribute__((no_sanitize("thread", "address"))) inline uintptr_t Peek(uintptr_t address) {
  uintptr_t value;
  __builtin_memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
  return value;
}

// Tells whether addresses can be read, asking the kernel once for each page in a row.
class PageProbe {
 public:
  bool Readable(uintptr_t address) {
    return ReadablePage(address) && ReadablePage(address + sizeof address - 1);
  }

 private:
  // The kernel reads the new mask before it rejects the invalid operation. This needs no descriptor, and
  // every seccomp policy allows it.
  bool ReadablePage(uintptr_t address) {
    const uintptr_t page = address & ~uintptr_t{4095};
    if (page == 0) return false;
    if (page == good_page_) return true;
    const ErrnoSaver keep;
    if (syscall(SYS_rt_sigprocmask, ~0, page, nullptr, 8) != 0 && errno == EFAULT) return false;
    good_page_ = page;
    return true;
  }

  uintptr_t good_page_ = 0;
};

class StackReader {
 public:
  void Reset() {
    probe_ = {};
    count_ = 0;
    repeatable_ = true;
  }

  bool Read(uintptr_t address, uintptr_t& value) {
    if (!ReadCode(address, value)) {
      repeatable_ = false;
      return false;
    }
    if (count_ == std::size(words_)) {
      repeatable_ = false;
    } else {
      words_[count_++] = {address, value};
    }
    return true;
  }

  // For what cannot change while its module stays loaded.
  bool ReadCode(uintptr_t address, uintptr_t& value) {
    if (!probe_.Readable(address)) return false;
    value = Peek(address);
    return true;
  }

  std::span<const StackWord> words() const { return {words_, count_}; }
  void Forget(size_t from) { count_ = from; }
  // False if the unwind depended on more than words().
  bool repeatable() const { return repeatable_; }

 private:
  PageProbe probe_;
  size_t count_ = 0;
  bool repeatable_ = true;
  StackWord words_[4 * kMaxFrames];
};

}  // namespace cudaledger::preload
