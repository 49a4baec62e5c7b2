// A simulated libcuda.so.1 that takes no lock and checks nothing, so that only the tool's time is measured.
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace {

constexpr uint64_t kFirstContext = 0x1000;
// About what lies between two events of the real driver.
constexpr uint64_t kSpacing = 0x250;

std::atomic<uint64_t> threads{0};

// Each thread has its own addresses, and reuses them at once.
struct Values {
  uint64_t next = ++threads << 36;
  std::vector<uint64_t> released;
  uint64_t context = kFirstContext;
};
[[gnu::tls_model("initial-exec")]] thread_local Values values;

int Make(uint64_t* value) {
  if (values.released.empty()) {
    *value = values.next += kSpacing;
  } else {
    *value = values.released.back();
    values.released.pop_back();
  }
  return 0;
}

int Release(uint64_t value) {
  values.released.push_back(value);
  return 0;
}

template <class T>
int Answer(T* place, T value) {
  *place = value;
  return 0;
}

}  // namespace

extern "C" {
int cuInit(unsigned) { return 0; }
int cuDriverGetVersion(int* version) { return Answer(version, 13000); }
int cuCtxSetCurrent(uint64_t context) { return Answer(&values.context, context); }
int cuCtxGetCurrent(uint64_t* context) { return Answer(context, values.context); }
int cuCtxGetDevice(int* device) {
  return Answer(device, static_cast<int>(values.context / kFirstContext - 1));
}
int cuStreamIsCapturing(uint64_t, int* status) { return Answer(status, 0); }
int cuEventCreate(uint64_t* event, unsigned) { return Make(event); }
int cuEventDestroy_v2(uint64_t event) { return Release(event); }
int cuStreamCreate(uint64_t* stream, unsigned) { return Make(stream); }
int cuStreamDestroy_v2(uint64_t stream) { return Release(stream); }
int cuMemAlloc_v2(uint64_t* memory, size_t) { return Make(memory); }
int cuMemFree_v2(uint64_t memory) { return Release(memory); }
int cuMemAllocAsync(uint64_t* memory, size_t, uint64_t) { return Make(memory); }
int cuMemFreeAsync(uint64_t memory, uint64_t) { return Release(memory); }
}
