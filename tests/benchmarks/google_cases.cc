// The workloads as Google Benchmark cases on the lean driver. Run it with and without the preload.
#include <benchmark/benchmark.h>

#include <vector>

#include "tests/benchmarks/workloads.h"

namespace {

constexpr int64_t kBatch = 1000;

struct Case {
  const char* name;
  std::vector<int64_t> sizes;
  int max_threads = 1;
};

void Run(benchmark::State& state, const char* name) {
  benchmarks::PinThread(state.thread_index());
  const benchmarks::Workload work = benchmarks::MakeWorkload(name, state.range(0));
  // Volatile, so that the warm-up gets no call site of its own.
  for (volatile bool warm = false; !warm || state.KeepRunningBatch(kBatch);) {
    work(kBatch);
    warm = true;
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<int64_t> stacks = {1000, 10'000, 100'000};
  const std::vector<int64_t> live = {100, 100'000, 1'000'000, 10'000'000};
  for (const Case& one : std::vector<Case>{{"event", {0}, 8},
                                           {"stream_ordered", {0}, 8},
                                           {"device_memory", {0}},
                                           {"devices", {1, 2}},
                                           {"malloc", {0}, 8},
                                           {"inner_stacks", stacks},
                                           {"outer_stacks", stacks},
                                           {"new_stacks", {0}},
                                           {"beside_live", live},
                                           {"replace_oldest", live},
                                           {"replace_random", live}}) {
    benchmark::RegisterBenchmark(one.name, Run, one.name)
        ->ArgsProduct({one.sizes})
        ->ThreadRange(1, one.max_threads);
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  return benchmark::RunSpecifiedBenchmarks() == 0 ? 1 : 0;
}
