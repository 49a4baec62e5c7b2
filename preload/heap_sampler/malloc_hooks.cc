// The C library's allocation calls.
#include <cerrno>

#include "preload/heap_sampler/next.h"
#include "preload/heap_sampler/sampling.h"

namespace cudaledger::preload::heap {
namespace {

using NextMalloc = Next<"malloc", void*(size_t)>;
using NextFree = Next<"free", void(void*)>;

// These two are reached by a jump, so that the usual case needs no frame.
[[gnu::noinline]] void* PickedMalloc(size_t size) {
  void* block = NextMalloc::Call(size);
  Consider(CUDALEDGER_CALLER(), Function::kMalloc, block, size);
  return block;
}

[[gnu::noinline]] void SuspectFree(void* block) {
  ForgetSample(block);
  NextFree::Call(block);
}

[[gnu::always_inline]] inline void Free(void* block) {
  filter.MayHave(reinterpret_cast<uintptr_t>(block)) ? SuspectFree(block) : NextFree::Call(block);
}

[[gnu::always_inline]] inline void* Realloc(void* old, size_t size) {
  const Sample sample = Forget(old);
  void* block =
      CUDALEDGER_COUNTED(Function::kRealloc, size, (Next<"realloc", void*(void*, size_t)>::Call(old, size)));
  if (block == nullptr && size != 0 && sample.size != 0)
    Keep(CUDALEDGER_CALLER(), Function::kRealloc, old, sample);
  return block;
}

}  // namespace

// Under names of their own, since the C library's headers differ in how they declare these.
#define CUDALEDGER_HOOK(Result, name, ...)                          \
  CUDALEDGER_EXPORT Result Hook_##name(__VA_ARGS__) __asm__(#name); \
  Result Hook_##name(__VA_ARGS__)

CUDALEDGER_HOOK(void*, malloc, size_t size) {
  return countdown.Skips(size) ? NextMalloc::Call(size) : PickedMalloc(size);
}
CUDALEDGER_HOOK(void, free, void* block) { Free(block); }
CUDALEDGER_HOOK(void, free_sized, void* block, size_t) { Free(block); }
CUDALEDGER_HOOK(void, free_aligned_sized, void* block, size_t, size_t) { Free(block); }

CUDALEDGER_HOOK(void*, calloc, size_t count, size_t each) {
  return CUDALEDGER_COUNTED(Function::kCalloc, count * each,
                            (Next<"calloc", void*(size_t, size_t)>::Call(count, each)));
}

CUDALEDGER_HOOK(void*, realloc, void* old, size_t size) { return Realloc(old, size); }
CUDALEDGER_HOOK(void*, reallocarray, void* old, size_t count, size_t each) {
  if (size_t size = 0; !__builtin_mul_overflow(count, each, &size)) return Realloc(old, size);
  errno = ENOMEM;
  return nullptr;
}

CUDALEDGER_HOOK(int, posix_memalign, void** out, size_t alignment, size_t size) {
  using Real = Next<"posix_memalign", int(void**, size_t, size_t)>;
  int error = 0;
  CUDALEDGER_COUNTED(Function::kPosixMemalign, size,
                     (error = Real::Call(out, alignment, size)) == 0 ? *out : nullptr);
  return error;
}
CUDALEDGER_HOOK(void*, aligned_alloc, size_t alignment, size_t size) {
  return CUDALEDGER_COUNTED(Function::kAlignedAlloc, size,
                            (Next<"aligned_alloc", void*(size_t, size_t)>::Call(alignment, size)));
}
CUDALEDGER_HOOK(void*, memalign, size_t alignment, size_t size) {
  return CUDALEDGER_COUNTED(Function::kMemalign, size,
                            (Next<"memalign", void*(size_t, size_t)>::Call(alignment, size)));
}
CUDALEDGER_HOOK(void*, valloc, size_t size) {
  return CUDALEDGER_COUNTED(Function::kValloc, size, (Next<"valloc", void*(size_t)>::Call(size)));
}
CUDALEDGER_HOOK(void*, pvalloc, size_t size) {
  return CUDALEDGER_COUNTED(Function::kPvalloc, size, (Next<"pvalloc", void*(size_t)>::Call(size)));
}

}  // namespace cudaledger::preload::heap
