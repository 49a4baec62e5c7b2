// PyTorch's allocator tells its profiler of every block, through two functions that are bound by name. Their
// names are the same from 2.0 on. The allocator's lock for the device is held, so Python must not be called.
#include <cinttypes>

#include "preload/base/text.h"
#include "preload/core/pool_events.h"
#include "preload/elf/next_definition.h"

#define CUDALEDGER_REPORT_USAGE "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
#define CUDALEDGER_REPORT_FAILURE "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE"

namespace cudaledger::preload::pytorch {

// A c10::Device.
struct Device {
  int8_t type;
  int8_t index;
};

namespace {

constexpr Kind kKind = Kind::kPyTorchBlock;
constexpr Api kApi{"PyTorch allocation"};
constexpr int8_t kCuda = 1;

std::atomic<uint64_t> used[kMaxDevices];
std::atomic<bool> has_reported[kMaxDevices];
CUDALEDGER_THREAD_LOCAL RecentDefinitions real_report{};

bool IsWatched(Device device) {
  return device.type == kCuda && device.index >= 0 && device.index < kMaxDevices && ShouldWatch(kKind);
}

// Each call also has the allocator's own total, which shows at once if a block was missed.
bool AddsUp(Device device, int64_t size, size_t allocated) {
  std::atomic<uint64_t>& total = used[device.index];
  // After attaching, the first call says how much is in use.
  if (is_attached && !has_reported[device.index].exchange(true))
    total = allocated - static_cast<uint64_t>(size);
  const uint64_t sum = total.load(std::memory_order_relaxed) + static_cast<uint64_t>(size);
  total.store(sum, std::memory_order_relaxed);
  if (sum == allocated) [[likely]]
    return true;
  StopWatching(
      kKind, Text<160>()
                 .Format("the blocks that it announced add up to %" PRIu64 " bytes, but its own total is %zu",
                         sum, allocated)
                 .view());
  return false;
}

}  // namespace

CUDALEDGER_EXPORT void ReportUsage(void*, int64_t, size_t, size_t, Device) __asm__(CUDALEDGER_REPORT_USAGE);
CUDALEDGER_EXPORT void ReportFailure(int64_t, size_t, size_t, Device) __asm__(CUDALEDGER_REPORT_FAILURE);

// The size is negative for a release.
void ReportUsage(void* address, int64_t size, size_t allocated, size_t reserved, Device device) {
  const Call call{kApi, CUDALEDGER_CALLER()};
  if (IsWatched(device) && AddsUp(device, size, allocated)) {
    StartWatching(kKind);
    const Block block{reinterpret_cast<uintptr_t>(address), static_cast<uint64_t>(size), device.index};
    if (size < 0) {
      RecordBlockRelease(kKind, block.value);
    } else {
      RecordBlocks(call, kKind, {&block, 1});
    }
    if (is_attached) RecordPoolTotals(kKind, device.index, {allocated, reserved});
  }
  if (void* real = real_report.Find(CUDALEDGER_REPORT_USAGE, call.caller.return_address))
    reinterpret_cast<decltype(&ReportUsage)>(real)(address, size, allocated, reserved, device);
}

// It is called once the allocator has emptied its cache and tried again.
void ReportFailure(int64_t size, size_t allocated, size_t reserved, Device device) {
  const Call call{kApi, CUDALEDGER_CALLER()};
  if (IsWatched(device) && AddsUp(device, 0, allocated)) {
    StartWatching(kKind);
    RecordPoolFailure(call, kKind, device.index, static_cast<uint64_t>(size), {allocated, reserved});
  }
  if (void* real = NextDefinition(CUDALEDGER_REPORT_FAILURE, nullptr, call.caller.return_address).function)
    reinterpret_cast<decltype(&ReportFailure)>(real)(size, allocated, reserved, device);
}

}  // namespace cudaledger::preload::pytorch
