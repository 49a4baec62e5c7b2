/* cudaledger's C API, for C99 and C++. There is nothing to link: without the preload each call does nothing.
 *
 * Every call may come from any thread, keeps errno, and copies the texts that it is given. */
#ifndef CUDALEDGER_CUDALEDGER_H_
#define CUDALEDGER_CUDALEDGER_H_

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* So that the casts that C needs raise no warning in C++. */
#ifndef CUDALEDGER_CHECK_HEADER
#pragma GCC system_header
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-nullptr) */

/* A moment in this process. 0 stands for its start. */
typedef uint64_t cudaledger_moment;

typedef struct cudaledger_alive {
  uint64_t handles;
  uint64_t bytes; /* With what the handles own. */
  uint64_t
      known; /* 0 if there may be more than this: there is no preload or analyzer, or calls were missed. */
  uint64_t reclaimed; /* The lines that made something which only the end of its context released. */
} cudaledger_alive;

/* What the preload exports. Later releases only append to it. Use the functions below. */
struct cudaledger_calls {
  uint64_t size;
  cudaledger_moment (*checkpoint)(const char* name);
  void (*alive_since)(cudaledger_moment since, cudaledger_alive* alive, char* text, size_t text_size);
  int (*name)(const char* kind, uint64_t handle, const char* name);
  int (*keep)(const char* kind, uint64_t handle, const char* reason);
  void (*begin_keeping)(const char* reason);
  void (*end_keeping)(void); /* NOLINT(modernize-redundant-void-arg) */
  void (*pool_alloc)(uint64_t address, uint64_t bytes);
  int (*pool_free)(uint64_t address);
  void (*pool_clear)(uint64_t start, uint64_t bytes);
  void (*alive_since_with_tensors)(cudaledger_moment since, cudaledger_alive* alive, char* text,
                                   size_t text_size);
  /* For the notebook extension. `text` has the cell's file name and number, each on a line, and then its
   * code. Returns 0 if there is no ledger yet. */
  int (*describe_cell)(const char* text);
};
extern const struct cudaledger_calls cudaledger_exported_calls __attribute__((weak, visibility("default")));

static void* cudaledger_dlsym_(void*, const char*) __attribute__((weakref("dlsym")));

/* The linker settles weak symbols for good in a program that is not position-independent, so that has to ask
 * the loader. It does so only under the preload, since a look-up that fails would show in dlerror. */
static inline const struct cudaledger_calls* cudaledger_calls_(void) {
  static const struct cudaledger_calls* found;
  static int asked;
  const struct cudaledger_calls* calls = &cudaledger_exported_calls;
  const char* preloads;
  if (calls) return calls;
  if (__atomic_load_n(&asked, __ATOMIC_ACQUIRE)) return __atomic_load_n(&found, __ATOMIC_RELAXED);
  preloads = getenv("LD_PRELOAD");
  if (cudaledger_dlsym_ && preloads && strstr(preloads, "libcudaledger"))
    calls = (const struct cudaledger_calls*)cudaledger_dlsym_(0, "cudaledger_exported_calls");
  __atomic_store_n(&found, calls, __ATOMIC_RELAXED);
  __atomic_store_n(&asked, 1, __ATOMIC_RELEASE);
  return calls;
}

/* Whether the process runs under the preload. */
static inline int cudaledger_active(void) { return cudaledger_calls_() != 0; }

/* Marks this moment. With a name it appears in reports and serves for `report --since`; a name that is used
 * again moves. The name may be null. */
static inline cudaledger_moment cudaledger_checkpoint(const char* name) {
  return cudaledger_active() ? cudaledger_calls_()->checkpoint(name) : 0;
}

/* What any thread made after `since` and has not released, apart from what is held or suppressed. `text`,
 * which may be null, gets each finding with its stack, and the reason if the answer is not known. */
static inline cudaledger_alive cudaledger_alive_since(cudaledger_moment since, char* text, size_t text_size) {
  cudaledger_alive alive = {0, 0, 0, 0};
  if (text && text_size) text[0] = '\0';
  if (cudaledger_active()) cudaledger_calls_()->alive_since(since, &alive, text, text_size);
  return alive;
}

/* The same, and also the tensors and arrays in the frameworks' caches, apart from the frameworks' own. */
static inline cudaledger_alive cudaledger_alive_since_with_tensors(cudaledger_moment since, char* text,
                                                                   size_t text_size) {
  cudaledger_alive alive = {0, 0, 0, 0};
  if (text && text_size) text[0] = '\0';
  if (cudaledger_active() &&
      cudaledger_calls_()->size > offsetof(struct cudaledger_calls, alive_since_with_tensors))
    cudaledger_calls_()->alive_since_with_tensors(since, &alive, text, text_size);
  return alive;
}

/* These take a live handle of any type, and return 0 if the ledger does not have it. cuFFT plans, textures
 * and surfaces are small numbers that may coincide; the _kind forms then say which is meant, as in
 * "cufft_plan". */
#define cudaledger_name(handle, name) cudaledger_name_kind(0, CUDALEDGER_VALUE(handle), name)
#define cudaledger_keep(handle, reason) cudaledger_keep_kind(0, CUDALEDGER_VALUE(handle), reason)
#define CUDALEDGER_VALUE(handle) ((uint64_t)(uintptr_t)(handle))

static inline int cudaledger_name_kind(const char* kind, uint64_t handle, const char* name) {
  return cudaledger_active() ? cudaledger_calls_()->name(kind, handle, name) : 0;
}

/* What is kept on purpose is no finding, unless it grows. The reason may be null. */
static inline int cudaledger_keep_kind(const char* kind, uint64_t handle, const char* reason) {
  return cudaledger_active() ? cudaledger_calls_()->keep(kind, handle, reason) : 0;
}

/* Whatever this thread makes between these two is kept on purpose. They may nest. */
static inline void cudaledger_begin_keeping(const char* reason) {
  if (cudaledger_active()) cudaledger_calls_()->begin_keeping(reason);
}
static inline void cudaledger_end_keeping(void) {
  if (cudaledger_active()) cudaledger_calls_()->end_keeping();
}

/* A block that the program's own pool hands out, and takes back. pool_free returns 0 for an unknown block.
 * pool_clear takes back every block that begins in a range, as when an arena is reset. */
#define cudaledger_pool_alloc(address, bytes) cudaledger_pool_alloc_(CUDALEDGER_VALUE(address), bytes)
#define cudaledger_pool_free(address) cudaledger_pool_free_(CUDALEDGER_VALUE(address))
#define cudaledger_pool_clear(start, bytes) cudaledger_pool_clear_(CUDALEDGER_VALUE(start), bytes)

static inline __attribute__((always_inline)) void cudaledger_pool_alloc_(uint64_t address, uint64_t bytes) {
  if (cudaledger_active()) cudaledger_calls_()->pool_alloc(address, bytes);
  __asm__ __volatile__(""); /* A tail call would drop the caller from the stack. */
}
static inline int cudaledger_pool_free_(uint64_t address) {
  return cudaledger_active() ? cudaledger_calls_()->pool_free(address) : 0;
}
static inline void cudaledger_pool_clear_(uint64_t start, uint64_t bytes) {
  if (cudaledger_active()) cudaledger_calls_()->pool_clear(start, bytes);
}

/* NOLINTEND(modernize-use-nullptr) */

#ifdef __cplusplus
}

namespace cudaledger {

/* While it lasts, whatever this thread makes is kept on purpose. */
class KeepScope {
 public:
  explicit KeepScope(const char* reason) { cudaledger_begin_keeping(reason); }
  ~KeepScope() { cudaledger_end_keeping(); }
  KeepScope(const KeepScope&) = delete;
  KeepScope& operator=(const KeepScope&) = delete;
};

} /* namespace cudaledger */
#endif

#endif /* CUDALEDGER_CUDALEDGER_H_ */
