// The table of workloads. nvcc builds it for a GPU, and any compiler for the lean driver.
#include "tests/benchmarks/workloads.h"

#include <cuda_runtime_api.h>
#include <sched.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <random>
#include <utility>
#include <vector>

namespace benchmarks {
namespace {

// With the frames around these, from _start on, the caller of the runtime is 30 deep.
constexpr int kDepth = 22;
constexpr int kFanOut = 10;
constexpr int64_t kEndless = 1'000'000'000;

void Check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "a CUDA call failed with code %d\n", static_cast<int>(result));
  std::_Exit(1);
}

// After a call, keeps it from becoming a jump; with a number, keeps equal functions from being merged.
template <int kNumber = 0>
[[gnu::always_inline]] inline void KeepFrame() {
  __asm__ volatile("" : : "r"(kNumber) : "memory");
}

using Step = std::function<void()>;

[[gnu::noinline]] void Descend(int frames, const Step& step) {
  if (frames > 1) {
    Descend(frames - 1, step);
  } else {
    step();
  }
  KeepFrame();
}

// Calls `step` through one frame for each decimal digit of `route`, so that each route is another stack.
template <int kDigit>
[[gnu::noinline]] void Branch(int64_t route, int digits, const Step& step);

constexpr decltype(&Branch<0>) kBranches[kFanOut] = {Branch<0>, Branch<1>, Branch<2>, Branch<3>, Branch<4>,
                                                     Branch<5>, Branch<6>, Branch<7>, Branch<8>, Branch<9>};

template <int kDigit>
void Branch(int64_t route, int digits, const Step& step) {
  if (digits == 0) {
    step();
  } else {
    kBranches[route % kFanOut](route / kFanOut, digits - 1, step);
  }
  KeepFrame<kDigit>();
}

int DigitsFor(int64_t stacks) { return stacks <= 1 ? 0 : 1 + DigitsFor((stacks + kFanOut - 1) / kFanOut); }

template <class Pair>
Workload Repeat(Pair pair, int depth = kDepth) {
  return [pair, depth](int64_t pairs) mutable {
    Descend(depth, [&] {
      for (int64_t i = 0; i < pairs; ++i) pair();
    });
  };
}

cudaEvent_t NewEvent() {
  cudaEvent_t event = nullptr;
  Check(cudaEventCreate(&event));
  return event;
}

void EventPair() { Check(cudaEventDestroy(NewEvent())); }

std::shared_ptr<std::vector<cudaEvent_t>> LiveEvents(int64_t count) {
  std::shared_ptr<std::vector<cudaEvent_t>> events(new std::vector<cudaEvent_t>(count), [](auto* all) {
    for (cudaEvent_t event : *all) Check(cudaEventDestroy(event));
    delete all;
  });
  for (cudaEvent_t& event : *events) event = NewEvent();
  return events;
}

void Replace(cudaEvent_t& event) {
  Check(cudaEventDestroy(event));
  event = NewEvent();
}

std::shared_ptr<CUstream_st> NewStream() {
  cudaStream_t stream = nullptr;
  Check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

// The stacks differ in their innermost frames, or in their outermost.
Workload ManyStacks(int64_t stacks, bool innermost) {
  const int digits = DigitsFor(stacks);
  const int plain = kDepth - digits - 1;
  const Step last = innermost ? Step(EventPair) : Step([plain] { Descend(plain - 1, EventPair); });
  Workload work = Repeat(
      [=, route = int64_t{0}]() mutable {
        Branch<0>(route, digits, last);
        if (++route == stacks) route = 0;
      },
      innermost ? plain : 1);
  // The first call is a warm-up, and sees them all.
  return [work, unseen = stacks < kEndless ? stacks : 0](int64_t pairs) mutable {
    work(pairs + std::exchange(unseen, 0));
  };
}

#ifdef __CUDACC__
__global__ void DoNothing() {}

// The queue is emptied inside the time, so that one process's work never runs during another's turn.
Workload Drained(Workload work) {
  return [work](int64_t pairs) {
    work(pairs);
    Check(cudaDeviceSynchronize());
  };
}

Workload Launches(int64_t) {
  return Drained(Repeat([] { DoNothing<<<1, 1>>>(); }));
}

Workload Copies(int64_t) {
  char* start = nullptr;
  Check(cudaMalloc(&start, 512));
  return Drained(Repeat([memory = std::shared_ptr<char>(start, cudaFree)] {
    Check(cudaMemcpyAsync(memory.get(), memory.get() + 256, 256, cudaMemcpyDeviceToDevice));
  }));
}
#endif

// A small allocation that stays alive, so that the driver does not give its block back after every pair.
template <class Allocate, class Free>
Workload Allocations(Allocate allocate, Free free) {
  return Repeat([=, first = std::shared_ptr<void>(allocate(), free)] { free(allocate()); });
}

constexpr std::pair<std::string_view, Workload (*)(int64_t size)> kWorkloads[] = {
    {"event", [](int64_t) { return Repeat([] { EventPair(); }); }},
    {"devices",
     [](int64_t devices) {
       return Repeat([devices, device = 0]() mutable {
         Check(cudaSetDevice(device));
         EventPair();
         if (++device == devices) device = 0;
       });
     }},
    {"stream_ordered",
     [](int64_t) {
       const auto stream = NewStream();
       return Allocations(
           [stream] {
             void* memory = nullptr;
             Check(cudaMallocAsync(&memory, 4096, stream.get()));
             return memory;
           },
           [stream](void* memory) { Check(cudaFreeAsync(memory, stream.get())); });
     }},
    {"device_memory",
     [](int64_t) {
       return Allocations(
           [] {
             void* memory = nullptr;
             Check(cudaMalloc(&memory, 256));
             return memory;
           },
           [](void* memory) { Check(cudaFree(memory)); });
     }},
    {"malloc",
     [](int64_t) {
       return Repeat([] {
         void* volatile memory = std::malloc(256);
         std::free(memory);
       });
     }},
    {"malloc_mixed",
     [](int64_t) {
       // Replaces one of 4,096 live blocks, of 16 B to 4 KiB.
       return Repeat([blocks = std::vector<void*>(4096), random = uint64_t{1}]() mutable {
         random = random * 6364136223846793005 + 1;
         void*& block = blocks[random >> 52];
         std::free(block);
         block = std::malloc(size_t{16} << (random >> 32) % 9);
       });
     }},
    {"new", [](int64_t) { return Repeat([] { ::operator delete(::operator new(256)); }); }},
    {"inner_stacks", [](int64_t stacks) { return ManyStacks(stacks, true); }},
    {"outer_stacks", [](int64_t stacks) { return ManyStacks(stacks, false); }},
    {"new_stacks", [](int64_t) { return ManyStacks(kEndless, true); }},
    {"beside_live", [](int64_t live) { return Repeat([events = LiveEvents(live)] { EventPair(); }); }},
    {"replace_oldest",
     [](int64_t live) {
       return Repeat([events = LiveEvents(live), at = size_t{0}]() mutable {
         Replace((*events)[at]);
         if (++at == events->size()) at = 0;
       });
     }},
    {"replace_random",
     [](int64_t live) {
       return Repeat([events = LiveEvents(live), random = std::minstd_rand(1)]() mutable {
         Replace((*events)[random() * events->size() >> 31]);
       });
     }},
#ifdef __CUDACC__
    {"launch", Launches},
    {"copy", Copies},
#endif
};

const cpu_set_t kProcessors = [] {
  cpu_set_t set;
  sched_getaffinity(0, sizeof set, &set);
  return set;
}();

}  // namespace

Workload MakeWorkload(std::string_view name, int64_t size) {
  for (const auto& [known, make] : kWorkloads) {
    if (known == name) return make(size);
  }
  return {};
}

void Leak(int64_t events, int64_t stacks) {
  const int digits = DigitsFor(stacks);
  int64_t made = 0;
  Repeat([&] { Branch<0>(made++ % stacks, digits, NewEvent); }, kDepth - digits - 1)(events);
}

void Hoard(int64_t blocks, int64_t bytes) {
  static std::vector<std::vector<uint64_t>> hoard;
  std::mt19937_64 random(1);
  while (blocks-- > 0) {
    std::vector<uint64_t>& block = hoard.emplace_back(bytes / sizeof(uint64_t));
    for (uint64_t& word : block) word = random();
    block[0] = reinterpret_cast<uintptr_t>(hoard[random() % hoard.size()].data());
  }
}

void PinThread(int index) {
  // A virtual machine may not say which processors share a core; they are then most often neighbours.
  const int count = CPU_COUNT(&kProcessors);
  index = index * (count >= 16 ? 2 : 1) % count;
  // From the last down, since the first takes most interrupts.
  int processor = CPU_SETSIZE - 1;
  while (!CPU_ISSET(processor, &kProcessors) || index-- > 0) --processor;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(processor, &one);
  sched_setaffinity(0, sizeof one, &one);
}

}  // namespace benchmarks
