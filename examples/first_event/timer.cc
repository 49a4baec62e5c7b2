// Times its frames with an event. Host memory drops at the first one, and does not return when it is
// destroyed.
#include <cuda_runtime_api.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <fstream>
#include <thread>

namespace {

void PrintResident(const char* moment) {
  long mapped = 0;
  long resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  std::printf("%4ld MiB resident %s\n", resident * sysconf(_SC_PAGESIZE) >> 20, moment);
}

bool TimeFrame() {
  cudaEvent_t done;
  if (cudaEventCreate(&done) != cudaSuccess) return false;
  const bool recorded = cudaEventRecord(done, nullptr) == cudaSuccess;
  return cudaEventDestroy(done) == cudaSuccess && recorded;
}

}  // namespace

int main() {
  PrintResident("before the first event");
  for (int frame = 0; frame < 600; ++frame) {
    if (!TimeFrame()) {
      std::fprintf(stderr, "CUDA could not time frame %d.\n", frame);
      return 1;
    }
    if (frame == 0) PrintResident("after it was destroyed");
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  PrintResident("after 600 events");
}
