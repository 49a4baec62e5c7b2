// Finds the driver among the loaded objects, again after any unload.
#include "preload/cuda/driver.h"

#include "catalog/libraries.h"
#include "preload/base/scoped_guards.h"

namespace cudaledger::preload {
namespace {

// A later driver may begin a capture in a way that no hook sees.
constexpr int kNewestKnown = 13000;

struct ListedDriver {
  uintptr_t start = 0;  // 0 if there is none.
  DynamicSection symbols{0, nullptr};
};

// By name: frameworks define stand-ins for the driver's functions that would load it when called.
ListedDriver FindListedDriver(Path* name = nullptr) {
  ListedDriver driver;
  ForEachObject([&](const LoadedObject& object) {
    if (!IsDriverFile(BaseName(object.name))) return false;
    driver = {object.Start(), object.Dynamic()};
    if (name != nullptr) name->Assign(object.name);
    return true;
  });
  return driver;
}

}  // namespace

constinit Driver Driver::the_one_;

bool Driver::IsListed(Path* name) { return FindListedDriver(name).start != 0; }

void Driver::Find(uint64_t epoch) {
  const ErrnoSaver keep;
  ListedDriver driver = FindListedDriver();
  // Another thread may still be loading a driver that is new here, and may fail to.
  if (driver.start != 0 && driver.start != start_) {
    WaitForLoader();
    driver = FindListedDriver();
  }
#define QUERY(name, suffix, version) \
  query_##name##suffix.function =    \
      reinterpret_cast<PFN_##name##_##version>(driver.symbols.FindFunction(#name #suffix));
#include "catalog/rows.inc"
  if (int version = 0; query_cuDriverGetVersion(&version) == CUDA_SUCCESS && version <= kNewestKnown) {
    Captures unknown = Captures::kUnknown;
    captures_.compare_exchange_strong(unknown, Captures::kNone);
  } else if (driver.start != 0) {
    ExpectCaptures();
  }
  epoch_ = epoch;
  start_ = driver.start;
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
