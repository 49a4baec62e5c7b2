// Passes the picked allocations to the preload, and keeps the filter in step.
#include "preload/heap_sampler/sampling.h"

#include "preload/heap_sampler/setup.h"

namespace cudaledger::preload::heap {

void Consider(const Caller& caller, Function function, void* block, uint64_t size) {
  const Setup* setup = Setup::Get();
  if (setup == nullptr) return;
  if (setup->interval == 0) {
    countdown.until = UINT64_MAX;
    return;
  }
  static std::atomic<uint64_t> threads{0};
  if (countdown.until == 0)
    countdown.Begin(format::Mix(format::Mix(0, setup->seed), ++threads), setup->interval);
  const uint64_t weight = countdown.Weigh(size, setup->interval);
  if (weight != 0 && block != nullptr) Keep(caller, function, block, {size, weight});
}

void Keep(const Caller& caller, Function function, void* block, Sample sample) {
  const auto address = reinterpret_cast<uintptr_t>(block);
  if (cudaledger_heap_sink.allocated(caller, function, address, sample)) filter.Add(address);
}

Sample ForgetSample(void* block) {
  const auto address = reinterpret_cast<uintptr_t>(block);
  const Sample sample = filter.LikelyHas(address) ? cudaledger_heap_sink.released(address) : Sample{};
  if (sample.size != 0) filter.Remove(address);
  return sample;
}

}  // namespace cudaledger::preload::heap
