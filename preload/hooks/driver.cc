// Finds the driver among the loaded objects, again after any unload.
#include "preload/hooks/driver.h"

#include "cudaledger/internal/libraries.h"
#include "preload/guest/manners.h"
#include "preload/guest/text.h"
#include "preload/loader/object_list.h"

namespace cudaledger {
namespace {

constinit Driver driver;

}  // namespace

const Driver& Driver::Get() {
  const uint64_t epoch = UnloadEpoch::Get();
  if (!driver.loaded_.load(std::memory_order_acquire) ||
      driver.epoch_.load(std::memory_order_acquire) != epoch) [[unlikely]] {
    driver.Find(epoch);
  }
  return driver;
}

void Driver::Find(uint64_t epoch) {
  const KeepErrno keep;
  DynamicSection symbols(0, nullptr);
  bool found = false;
  // By name: frameworks define stand-ins for the driver's functions that would load it when called.
  ForEachObject([&](const LoadedObject& object) {
    found = BaseName(object.name).starts_with(kDriverFile);
    if (found) symbols = object.Dynamic();
    return found;
  });
#define CUDALEDGER_FIND(name, Function) \
  query_##name.function = reinterpret_cast<Function>(symbols.FindFunction(#name));
  CUDALEDGER_DRIVER_QUERIES(CUDALEDGER_FIND)
#undef CUDALEDGER_FIND
  epoch_ = epoch;
  loaded_ = found;
}

bool Driver::WasInitialised() const {
  CUcontext context = nullptr;
  const CUresult result = query_cuCtxGetCurrent(&context);
  return result == CUDA_SUCCESS || result == CUDA_ERROR_DEINITIALIZED;
}

bool Driver::HasShutDown() const {
  CUcontext context = nullptr;
  return query_cuCtxGetCurrent(&context) == CUDA_ERROR_DEINITIALIZED;
}

bool Driver::IsCapturing(CUstream stream, bool per_thread) const {
  if (stream == nullptr && per_thread) stream = CU_STREAM_PER_THREAD;
  // The legacy stream cannot capture, and asking about it during another's capture is an error.
  if (stream == nullptr || stream == CU_STREAM_LEGACY) return false;
  const KeepErrno keep;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return query_cuStreamIsCapturing(stream, &status) == CUDA_SUCCESS &&
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

}  // namespace cudaledger
