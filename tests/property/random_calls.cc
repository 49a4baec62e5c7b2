// Makes seeded random driver calls from several threads, then prints the driver's own counts as JSON.
//
//   random_calls SEED STEPS
//
// No thread uses another's context, so every call is valid; they still race for handle values, and release
// each other's objects where those outlive a context.
#include <atomic>
#include <cinttypes>
#include <mutex>
#include <random>
#include <thread>

#include "tests/property/resources.h"
#include "tests/scenarios/scenario.h"
#include "tests/sim/control.h"
#include "tests/sim/prototypes.h"

namespace property {
namespace {

constexpr int kDevices = 2;
constexpr int kThreads = 6;

std::atomic<int> failed_creates;
std::atomic<int> failed_releases;

std::mutex shared_lock;
std::vector<Releases> shared_objects;

class Worker {
 public:
  // The first threads each have one device's primary context to themselves.
  Worker(unsigned seed, int index)
      : random_(seed * kThreads + index), device_(index % kDevices), uses_primary_(index < kDevices) {}

  void Run(int steps) {
    OpenContext();
    for (int step = 0; step < steps; ++step) {
      if (OneIn(400)) {
        ReplaceContext();
      } else if (uses_primary_ && OneIn(100)) {
        RetainOrRelease();
      } else if (OneIn(3)) {
        Create();
      } else {
        ReleaseSomething();
      }
    }
  }

 private:
  bool OneIn(unsigned count) { return random_() % count == 0; }

  // Now and then makes the call fail, and returns whether it succeeded.
  bool Attempt(const Call& call, CUresult failure, std::atomic<int>& failures) {
    const bool fails = OneIn(20);
    if (fails) CudaSimFailNext(call.name, failure);
    RETURNS(fails ? failure : CUDA_SUCCESS, call.run());
    failures += fails;
    return !fails;
  }

  void Create(const Call& call) {
    while (!Attempt(call, CUDA_ERROR_OUT_OF_MEMORY, failed_creates)) continue;
  }

  bool Release(const Call& call) { return Attempt(call, CUDA_ERROR_UNKNOWN, failed_releases); }

  void Create() {
    const Recipe& recipe = Recipes()[random_() % Recipes().size()];
    const size_t size = 1 + random_() % 4096;
    Releases releases;
    Create({recipe.name, [&] { return recipe.make(size, releases); }});
    if (recipe.ends_with_context) {
      own_objects_.push_back(std::move(releases));
      return;
    }
    const std::lock_guard lock(shared_lock);
    shared_objects.push_back(std::move(releases));
  }

  Releases TakeFrom(std::vector<Releases>& objects) {
    const size_t choice = random_();
    if (objects.empty()) return {};
    std::swap(objects[choice % objects.size()], objects.back());
    Releases taken = std::move(objects.back());
    objects.pop_back();
    return taken;
  }

  // Makes one object's next release call; or forgets the object, with whatever is left of it.
  void ReleaseSomething() {
    const bool shared = OneIn(2);
    std::vector<Releases>& objects = shared ? shared_objects : own_objects_;
    std::unique_lock lock(shared_lock);
    Releases releases = TakeFrom(objects);
    lock.unlock();
    if (releases.empty() || OneIn(5)) return;
    if (Release(releases.back())) releases.pop_back();
    lock.lock();
    if (!releases.empty()) objects.push_back(std::move(releases));
  }

  void Retain() {
    Create({"cuDevicePrimaryCtxRetain", [&] { return cuDevicePrimaryCtxRetain(&context_, device_); }});
    ++retains_;
  }

  void ReleasePrimary() {
    retains_ -= Release({"cuDevicePrimaryCtxRelease", [&] { return cuDevicePrimaryCtxRelease(device_); }});
  }

  void RetainOrRelease() { retains_ == 1 || OneIn(2) ? Retain() : ReleasePrimary(); }

  void OpenContext() {
    if (uses_primary_) {
      Retain();
      OK(cuCtxSetCurrent(context_));
    } else {
      Create({"cuCtxCreate", [&] { return cuCtxCreate_v2(&context_, 0, device_); }});
    }
  }

  // A context that is not ended here, or whose destruction fails, is forgotten with its contents.
  void ReplaceContext() {
    own_objects_.clear();
    if (!uses_primary_) {
      if (!OneIn(4)) Release({"cuCtxDestroy", [&] { return cuCtxDestroy(context_); }});
    } else if (OneIn(2)) {
      OK(cuDevicePrimaryCtxReset(device_));
    } else {
      while (retains_ > 0) ReleasePrimary();
    }
    OpenContext();
  }

  std::mt19937 random_;
  const int device_;
  const bool uses_primary_;
  CUcontext context_ = nullptr;
  int retains_ = 0;
  std::vector<Releases> own_objects_;
};

void PrintTotals(const char* status, CudaSimTotals (*totals_of)(const char*)) {
  std::printf("\"%s\": {", status);
  for (int index = 0; const char* kind = CudaSimKindName(index); ++index) {
    const auto [count, bytes] = totals_of(kind);
    std::printf("%s\"%s\": [%" PRId64 ", %" PRId64 "]", index == 0 ? "" : ", ", kind, count, bytes);
  }
  std::printf("},\n");
}

}  // namespace
}  // namespace property

int main(int argc, char** argv) {
  CHECK(argc == 3);
  const unsigned seed = std::strtoul(argv[1], nullptr, 10);
  const int steps = std::atoi(argv[2]);
  OK(cuInit(0));
  std::thread threads[property::kThreads];
  for (int index = 0; index < property::kThreads; ++index) {
    threads[index] = std::thread([=] { property::Worker(seed, index).Run(steps); });
  }
  for (std::thread& thread : threads) thread.join();

  std::printf("{");
  property::PrintTotals("unreleased", CudaSimLive);
  property::PrintTotals("reclaimed", CudaSimReclaimed);
  std::printf("\"errors\": {\"failed_create\": %d, \"failed_release\": %d}}\n",
              property::failed_creates.load(), property::failed_releases.load());
}
