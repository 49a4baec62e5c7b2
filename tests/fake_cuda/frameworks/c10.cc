// Stands in for libc10.so. It counts the calls that reach it, as PyTorch's profiler would see them.
#include "tests/fake_cuda/frameworks/c10.h"

#include <atomic>

namespace {

std::atomic<int> calls_received{0};

}  // namespace

void c10::reportMemoryUsageToProfiler(void*, int64_t, size_t, size_t, Device) { ++calls_received; }
void c10::reportOutOfMemoryToProfiler(int64_t, size_t, size_t, Device) { ++calls_received; }
at::ThreadLocalState::ThreadLocalState() : calls(++calls_received) {}
void at::ThreadLocalState::setThreadLocalState(const ThreadLocalState&) { ++calls_received; }

extern "C" int CallsReceived() { return calls_received; }
