// The questions that the preload asks the driver. None of them makes a context or spoils a capture.
#pragma once

#include <atomic>
#include <cstdint>

#include "preload/hooks/cuda_types.h"
#include "preload/loader/object_list.h"

// Each is the exported name and its type.
#define CUDALEDGER_DRIVER_QUERIES(X)                                                 \
  X(cuCtxGetCurrent, PFN_cuCtxGetCurrent_v4000)                                      \
  X(cuCtxGetDevice, PFN_cuCtxGetDevice_v2000)                                        \
  X(cuCtxGetLimit, PFN_cuCtxGetLimit_v3010)                                          \
  X(cuCtxPushCurrent_v2, PFN_cuCtxPushCurrent_v4000)                                 \
  X(cuCtxPopCurrent_v2, PFN_cuCtxPopCurrent_v4000)                                   \
  X(cuDriverGetVersion, PFN_cuDriverGetVersion_v2020)                                \
  X(cuDeviceGetAttribute, PFN_cuDeviceGetAttribute_v2000)                            \
  X(cuDeviceGetName, PFN_cuDeviceGetName_v2000)                                      \
  X(cuDeviceGetUuid, PFN_cuDeviceGetUuid_v9020)                                      \
  X(cuDeviceGetUuid_v2, PFN_cuDeviceGetUuid_v11040)                                  \
  X(cuDeviceTotalMem_v2, PFN_cuDeviceTotalMem_v3020)                                 \
  X(cuDeviceGetDefaultMemPool, PFN_cuDeviceGetDefaultMemPool_v11020)                 \
  X(cuDeviceGetGraphMemAttribute, PFN_cuDeviceGetGraphMemAttribute_v11040)           \
  X(cuMemPoolGetAttribute, PFN_cuMemPoolGetAttribute_v11020)                         \
  X(cuThreadExchangeStreamCaptureMode, PFN_cuThreadExchangeStreamCaptureMode_v10010) \
  X(cuCtxFromGreenCtx, PFN_cuCtxFromGreenCtx_v12040)                                 \
  X(cuDeviceGetPCIBusId, PFN_cuDeviceGetPCIBusId_v4010)                              \
  X(cuDevicePrimaryCtxGetState, PFN_cuDevicePrimaryCtxGetState_v7000)                \
  X(cuMemGetAddressRange_v2, PFN_cuMemGetAddressRange_v3020)                         \
  X(cuMemGetInfo_v2, PFN_cuMemGetInfo_v3020)                                         \
  X(cuStreamIsCapturing, PFN_cuStreamIsCapturing_v10000)                             \
  X(cuGraphGetNodes, PFN_cuGraphGetNodes_v10000)                                     \
  X(cuGraphNodeGetType, PFN_cuGraphNodeGetType_v10000)                               \
  X(cuGraphChildGraphNodeGetGraph, PFN_cuGraphChildGraphNodeGetGraph_v10000)         \
  X(cuGraphMemAllocNodeGetParams, PFN_cuGraphMemAllocNodeGetParams_v11040)           \
  X(cuGraphMemFreeNodeGetParams, PFN_cuGraphMemFreeNodeGetParams_v11040)

namespace cudaledger {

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
    if (!the_one_.loaded_.load(std::memory_order_acquire) ||
        the_one_.epoch_.load(std::memory_order_acquire) != epoch) [[unlikely]] {
      the_one_.Find(epoch);
    }
    return the_one_;
  }

  bool loaded() const { return loaded_; }
  bool WasInitialised() const;
  bool HasShutDown() const;
  // The driver is asked only once a capture may have begun.
  static bool IsCapturing(CUstream stream, bool per_thread) {
    return the_one_.captures_.load(std::memory_order_relaxed) != Captures::kNone &&
           AskIfCapturing(stream, per_thread);
  }
  static void ExpectCaptures() { the_one_.captures_.store(Captures::kExpected, std::memory_order_relaxed); }

#define CUDALEDGER_MEMBER(name, Function) Query<Function> query_##name;
  CUDALEDGER_DRIVER_QUERIES(CUDALEDGER_MEMBER)
#undef CUDALEDGER_MEMBER

 private:
  enum class Captures : uint8_t { kUnknown, kNone, kExpected };

  void Find(uint64_t epoch);
  static bool AskIfCapturing(CUstream stream, bool per_thread);

  static Driver the_one_;
  std::atomic<bool> loaded_{false};
  std::atomic<Captures> captures_{Captures::kUnknown};
  std::atomic<uint64_t> epoch_{0};
};

}  // namespace cudaledger
