// nvJitLink. Its header turns each call into one that is named after the toolkit's version.
LIBRARY("nvJitLink", kOwning, "libnvJitLink", .prefix = "nvJitLink __nvJitLink")
#define SONAMES "libnvJitLink.so.12", "libnvJitLink.so.13", "libnvJitLink.so.14"

#define NVJITLINK_PAIR(before, after)                                                       \
  HOOK_AS(nvJitLinkCreate, before##nvJitLinkCreate##after, 3, kCreates, nvJitLinkHandle, 0) \
  HOOK_AS(nvJitLinkDestroy, before##nvJitLinkDestroy##after, 1, kReleasesThroughPointer, nvJitLinkHandle, 0)
#define NVJITLINK_MAJOR(major)                                                                                    \
  NVJITLINK_PAIR(__, major##_0) NVJITLINK_PAIR(__, major##_1) NVJITLINK_PAIR(__, major##_2)                       \
  NVJITLINK_PAIR(__, major##_3) NVJITLINK_PAIR(__, major##_4) NVJITLINK_PAIR(__, major##_5)                       \
  NVJITLINK_PAIR(__, major##_6) NVJITLINK_PAIR(__, major##_7) NVJITLINK_PAIR(__, major##_8)                       \
  NVJITLINK_PAIR(__, major##_9)

OBJECT(nvJitLinkHandle, "nvJitLink linker", 0, nvJitLinkDestroy)
NVJITLINK_PAIR(, )
NVJITLINK_MAJOR(_12)
NVJITLINK_MAJOR(_13)
