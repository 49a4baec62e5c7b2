// Finds the driver among the loaded objects, again after any unload.
#include "preload/cuda/driver.h"

#include "catalog/libraries.h"
#include "preload/base/scoped_guards.h"
#include "preload/base/text.h"

namespace cudaledger::preload {
namespace {

// A later driver may begin a capture in a way that no hook sees.
constexpr int kNewestKnown = 13000;

}  // namespace

constinit Driver Driver::the_one_;

void Driver::Find(uint64_t epoch) {
  const ErrnoSaver keep;
  DynamicSection symbols(0, nullptr);
  bool found = false;
  // By name: frameworks define stand-ins for the driver's functions that would load it when called.
  ForEachObject([&](const LoadedObject& object) {
    found = IsDriverFile(BaseName(object.name));
    if (found) symbols = object.Dynamic();
    return found;
  });
#define QUERY(name, suffix, version) \
  query_##name##suffix.function =    \
      reinterpret_cast<PFN_##name##_##version>(symbols.FindFunction(#name #suffix));
#include "catalog/rows.inc"
  if (int version = 0; query_cuDriverGetVersion(&version) == CUDA_SUCCESS && version <= kNewestKnown) {
    Captures unknown = Captures::kUnknown;
    captures_.compare_exchange_strong(unknown, Captures::kNone);
  } else if (found) {
    ExpectCaptures();
  }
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

bool Driver::AskIfCapturing(CUstream stream, bool per_thread) {
  if (stream == nullptr && per_thread) stream = CU_STREAM_PER_THREAD;
  // The legacy stream cannot capture, and asking about it during another's capture is an error.
  if (stream == nullptr || stream == CU_STREAM_LEGACY) return false;
  const ErrnoSaver keep;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return Get().query_cuStreamIsCapturing(stream, &status) == CUDA_SUCCESS &&
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

}  // namespace cudaledger::preload
