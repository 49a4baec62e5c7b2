// A preload that makes folders named "network" look like NFS, and files in "unmappable" refuse mmap.
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

static int IsIn(int fd, const char* folder) {
  char link[32];
  char path[PATH_MAX] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  return fd >= 0 && readlink(link, path, sizeof path - 1) > 0 && strstr(path, folder) != NULL;
}

int fstatfs(int fd, struct statfs* system) {
  const int result = ((__typeof__(&fstatfs))dlsym(RTLD_NEXT, "fstatfs"))(fd, system);
  if (IsIn(fd, "/network/")) system->f_type = NFS_SUPER_MAGIC;
  return result;
}

void* mmap(void* address, size_t size, int protection, int flags, int fd, off_t offset) {
  if (IsIn(fd, "/unmappable/")) {
    errno = ENODEV;
    return MAP_FAILED;
  }
  return ((__typeof__(&mmap))dlsym(RTLD_NEXT, "mmap"))(address, size, protection, flags, fd, offset);
}
