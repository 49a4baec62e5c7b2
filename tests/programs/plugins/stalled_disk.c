// A preload under which one call of posix_fallocate blocks until the program lets it go on.
#include "tests/programs/plugins/stalled_disk.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

enum DiskState disk_state;

int posix_fallocate(int fd, off_t offset, off_t bytes) {
  enum DiskState about_to_stall = kAboutToStall;
  if (__atomic_compare_exchange_n(&disk_state, &about_to_stall, kStalled, 0, __ATOMIC_SEQ_CST,
                                  __ATOMIC_SEQ_CST)) {
    while (__atomic_load_n(&disk_state, __ATOMIC_SEQ_CST) == kStalled) usleep(1000);
  }
  return ((__typeof__(&posix_fallocate))dlsym(RTLD_NEXT, "posix_fallocate"))(fd, offset, bytes);
}
