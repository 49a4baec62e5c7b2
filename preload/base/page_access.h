// Asks the kernel about memory that a store might fault on.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace cudaledger::preload {

// It adds 0 to the word, atomically, and wakes nobody who waits for it. Changes errno.
inline bool IsWritable(void* word) {
  int unused = 0;
  return syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, 0, word,
                 FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0x7FF)) >= 0;
}

}  // namespace cudaledger::preload
