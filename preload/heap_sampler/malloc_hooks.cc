// The C library's allocation calls.
#include <cerrno>

#include "preload/heap_sampler/next.h"
#include "preload/heap_sampler/recording.h"
#include "preload/heap_sampler/sampling.h"

namespace cudaledger::preload::heap {
namespace {

using NextMalloc = Next<"malloc", void*(size_t)>;
using NextFree = Next<"free", void(void*)>;

// An allocation that is sampled, and under --holders recorded.
#define CUDALEDGER_OBSERVED(function, size, contents, call)                                 \
  ({                                                                                        \
    void* const observed_block = CUDALEDGER_COUNTED(function, size, call);                  \
    if (records_all) Record(CUDALEDGER_CALLER(), observed_block, size, Contents::contents); \
    observed_block;                                                                         \
  })

// These two are reached by a jump, so that the usual case needs no frame.
[[gnu::noinline]] void* ObservedMalloc(size_t size) {
  return CUDALEDGER_OBSERVED(Function::kMalloc, size, kUndefined, NextMalloc::Call(size));
}

[[gnu::noinline]] void ObservedFree(void* block) {
  Forget(block);
  Unrecord(block);
  NextFree::Call(block);
}

[[gnu::always_inline]] inline void Free(void* block) {
  records_all || filter.MayHave(reinterpret_cast<uintptr_t>(block)) ? ObservedFree(block)
                                                                    : NextFree::Call(block);
}

[[gnu::always_inline]] inline void* Realloc(void* old, size_t size) {
  const Sample sample = Forget(old);
  const ScopedMove move;
  const size_t old_size = Unrecord(old);
  void* block = CUDALEDGER_OBSERVED(Function::kRealloc, size, kDefined,
                                    (Next<"realloc", void*(void*, size_t)>::Call(old, size)));
  if (block != nullptr || size == 0) return block;
  if (sample.size != 0) Keep(CUDALEDGER_CALLER(), Function::kRealloc, old, sample);
  if (old_size != 0) Record(CUDALEDGER_CALLER(), old, old_size, Contents::kDefined);
  return nullptr;
}

}  // namespace

// Under names of their own, since the C library's headers differ in how they declare these.
#define CUDALEDGER_HOOK(Result, name, ...)                          \
  CUDALEDGER_EXPORT Result Hook_##name(__VA_ARGS__) __asm__(#name); \
  Result Hook_##name(__VA_ARGS__)

CUDALEDGER_HOOK(void*, malloc, size_t size) {
  return !records_all && countdown.Skips(size) ? NextMalloc::Call(size) : ObservedMalloc(size);
}
CUDALEDGER_HOOK(void, free, void* block) { Free(block); }
CUDALEDGER_HOOK(void, free_sized, void* block, size_t) { Free(block); }
CUDALEDGER_HOOK(void, free_aligned_sized, void* block, size_t, size_t) { Free(block); }

CUDALEDGER_HOOK(void*, calloc, size_t count, size_t each) {
  return CUDALEDGER_OBSERVED(Function::kCalloc, count * each, kDefined,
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
  CUDALEDGER_OBSERVED(Function::kPosixMemalign, size, kUndefined,
                      (error = Real::Call(out, alignment, size)) == 0 ? *out : nullptr);
  return error;
}
CUDALEDGER_HOOK(void*, aligned_alloc, size_t alignment, size_t size) {
  return CUDALEDGER_OBSERVED(Function::kAlignedAlloc, size, kUndefined,
                             (Next<"aligned_alloc", void*(size_t, size_t)>::Call(alignment, size)));
}
CUDALEDGER_HOOK(void*, memalign, size_t alignment, size_t size) {
  return CUDALEDGER_OBSERVED(Function::kMemalign, size, kUndefined,
                             (Next<"memalign", void*(size_t, size_t)>::Call(alignment, size)));
}
CUDALEDGER_HOOK(void*, valloc, size_t size) {
  return CUDALEDGER_OBSERVED(Function::kValloc, size, kUndefined,
                             (Next<"valloc", void*(size_t)>::Call(size)));
}
CUDALEDGER_HOOK(void*, pvalloc, size_t size) {
  return CUDALEDGER_OBSERVED(Function::kPvalloc, size, kUndefined,
                             (Next<"pvalloc", void*(size_t)>::Call(size)));
}

// A program that asks may use all of the block.
CUDALEDGER_HOOK(size_t, malloc_usable_size, void* block) {
  const size_t size = Next<"malloc_usable_size", size_t(void*)>::Call(block);
  if (records_all) cudaledger_block_sink.resized(reinterpret_cast<uintptr_t>(block), size);
  return size;
}

}  // namespace cudaledger::preload::heap
