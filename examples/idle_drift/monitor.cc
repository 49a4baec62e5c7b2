// A program that allocates nothing and sees free device memory fall, since a second process takes it.
//
//   idle_drift [--alone]
#include <cuda_runtime_api.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>

namespace {

constexpr int kTicks = 60;
constexpr std::chrono::milliseconds kTick(100);

// Takes 8 MiB for each byte that arrives, and ends when the monitor does.
int Neighbour() {
  if (cudaFree(nullptr) != cudaSuccess) return 1;
  for (char tick; read(STDIN_FILENO, &tick, 1) == 1;) {
    void* taken;
    if (cudaMalloc(&taken, 8 << 20) != cudaSuccess) break;
  }
  return 0;
}

// It stands for someone else's job, so it is started without the preload. Returns the pipe to it, or -1.
int StartNeighbour(const char* program) {
  int ends[2];
  if (pipe(ends) != 0) return -1;
  const pid_t child = fork();
  if (child == 0) {
    dup2(ends[0], STDIN_FILENO);
    close(ends[1]);
    unsetenv("LD_PRELOAD");
    execlp(program, program, "--neighbour", nullptr);
    _exit(127);
  }
  // The reading end stays open here too, so that a neighbour that has failed causes no SIGPIPE.
  return child > 0 ? ends[1] : -1;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  if (mode == "--neighbour") return Neighbour();
  if (!mode.empty() && mode != "--alone") {
    std::fprintf(stderr, "Usage: %s [--alone]\n", argv[0]);
    return 2;
  }
  const int neighbour = mode.empty() ? StartNeighbour(argv[0]) : -1;
  if (mode.empty() && neighbour < 0) {
    std::perror("Cannot start the second process");
    return 1;
  }

  for (int tick = 0; tick <= kTicks; ++tick) {
    size_t free = 0;
    size_t total = 0;
    if (const cudaError_t failure = cudaMemGetInfo(&free, &total)) {
      std::fprintf(stderr, "cudaMemGetInfo failed with error %d.\n", failure);
      return 1;
    }
    if (tick % 10 == 0) std::printf("%d s: %zu MiB free\n", tick / 10, free >> 20);
    if (neighbour >= 0 && write(neighbour, "t", 1) != 1) return 1;
    std::this_thread::sleep_for(kTick);
  }
}
