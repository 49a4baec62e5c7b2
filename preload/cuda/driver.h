// The questions that the preload asks the driver.
#pragma once

#include <atomic>
#include <cstdint>

#include "preload/base/text.h"
#include "preload/cuda/cuda_types.h"
#include "preload/elf/object_list.h"

namespace cudaledger::preload {

// A function that the driver may lack.
template <class Function>
struct Query {
  template <class... Arguments>
  CUresult operator()(Arguments... arguments) const {
    const Function known = function.load(std::memory_order_relaxed);
    return known == nullptr ? CUDA_ERROR_NOT_FOUND : known(arguments...);
  }

  std::atomic<Function> function{nullptr};
};

class Driver {
 public:
  [[gnu::always_inline]] static const Driver& Get() {
    const uint64_t epoch = UnloadEpoch::Get();
    if (the_one_.start_.load(std::memory_order_acquire) == 0 ||
        the_one_.epoch_.load(std::memory_order_acquire) != epoch) [[unlikely]] {
      the_one_.Find(epoch);
    }
    return the_one_;
  }

  // Whether the loader lists a driver, and under which name. Unlike Get, this neither waits nor calls it.
  static bool IsListed(Path* name = nullptr);
  bool WasInitialised() const;
  bool HasShutDown() const;
  // The driver is asked only once a capture may have begun.
  static bool IsCapturing(CUstream stream, bool per_thread) {
    return the_one_.captures_.load(std::memory_order_relaxed) != Captures::kNone &&
           AskIfCapturing(stream, per_thread);
  }
  static void ExpectCaptures() { the_one_.captures_.store(Captures::kExpected, std::memory_order_relaxed); }

#define QUERY(name, suffix, version) Query<PFN_##name##_##version> query_##name##suffix;
#include "catalog/rows.inc"

 private:
  enum class Captures : uint8_t { kUnknown, kNone, kExpected };

  void Find(uint64_t epoch);
  static bool AskIfCapturing(CUstream stream, bool per_thread);

  static Driver the_one_;
  std::atomic<uintptr_t> start_{0};  // Where the driver is loaded, if it is.
  std::atomic<Captures> captures_{Captures::kUnknown};
  std::atomic<uint64_t> epoch_{0};
};

}  // namespace cudaledger::preload
