// Gives the program a copy of the CUDA plugin's table, in which the functions that make or end a buffer are
// wrapped. A block's value is that of the buffer's object, since asking for its address may wait for the
// device.
#include "preload/sources/pools/xla.h"

#include <optional>
#include <utility>

#include "preload/base/clock.h"
#include "preload/base/page_access.h"
#include "preload/base/text.h"
#include "preload/core/pool_events.h"
#include "preload/elf/object_list.h"
#include "preload/elf/real_loader.h"
#include "preload/sources/pools/pjrt.h"

namespace cudaledger::preload::xla {
namespace {

using pjrt::Arguments;
using EntryPoint = const pjrt::Table*();

constexpr Kind kKind = Kind::kXlaBlock;
constexpr Api kApi{"XLA allocation"};
constexpr uint64_t kTotalsIntervalUs = 10'000;
// The arena waits for seconds before it gives up on an allocation, so a quicker call has not run out.
constexpr uint64_t kLongCallUs = 100'000;

std::atomic<EntryPoint*> real_entry_point{nullptr};
const pjrt::Table* real;
pjrt::Table copy;
// What the program calls through.
pjrt::Table* wrapped = &copy;

Lock lock;
FlatMap<Key, size_t> output_counts;  // By loaded executable.
std::atomic<uintptr_t> last_device{0};
std::atomic<bool> has_arena{false};
std::atomic<uint64_t> totals_asked_us[kMaxDevices];

uint64_t NowUs() { return ClockMicroseconds(CLOCK_MONOTONIC_COARSE); }

// A wrapped call, and when it began.
struct TimedCall : Call {
  uint64_t start_us = NowUs();
};

void DestroyError(void* error) {
  Arguments arguments{offsetof(Arguments, words), nullptr, reinterpret_cast<uintptr_t>(error), {}};
  real->functions[pjrt::kErrorDestroy](&arguments);
}

// Calls a function whose results take `result_bytes`.
std::optional<Arguments> Ask(pjrt::Slot slot, uintptr_t object, size_t result_bytes) {
  Arguments arguments{offsetof(Arguments, words) + result_bytes, nullptr, object, {}};
  void* error = real->functions[slot](&arguments);
  if (error == nullptr) return arguments;
  DestroyError(error);
  return std::nullopt;
}

// 0 if the call fails.
template <class Result = uintptr_t>
Result Get(pjrt::Slot slot, uintptr_t object) {
  const std::optional<Arguments> answer = object == 0 ? std::nullopt : Ask(slot, object, sizeof(Result));
  return answer ? static_cast<Result>(answer->words[0]) : Result{};
}

std::string_view TextIn(const Arguments& answer) {
  return {reinterpret_cast<const char*>(answer.words[0]), answer.words[1]};
}

// They include what compiled programs use for constants and temporaries.
std::optional<PoolTotals> TotalsOf(uintptr_t device) {
  const auto stats =
      device == 0 ? std::nullopt : Ask(pjrt::kDeviceMemoryStats, device, sizeof Arguments::words);
  if (!stats) return std::nullopt;
  const auto if_known = [&](size_t word) {
    return (stats->words[word + 1] & 1) != 0 ? stats->words[word] : 0;
  };
  return PoolTotals{stats->words[pjrt::kBytesInUse], if_known(pjrt::kPoolBytes),
                    if_known(pjrt::kLargestFreeBlock)};
}

void RecordTotalsIfDue(uintptr_t device, int ordinal) {
  const uint64_t now_us = NowUs();
  if (ordinal < 0 || ordinal >= kMaxDevices || now_us - totals_asked_us[ordinal] < kTotalsIntervalUs) return;
  totals_asked_us[ordinal] = now_us;
  const std::optional<PoolTotals> totals = TotalsOf(device);
  has_arena = totals && totals->reserved != 0;
  if (totals) RecordPoolTotals(kKind, ordinal, *totals);
}

bool IsOnDevice(uintptr_t buffer) {
  const uintptr_t memory = Get(pjrt::kBufferMemory, buffer);
  const auto kind = memory == 0 ? std::nullopt : Ask(pjrt::kMemoryKind, memory, 2 * sizeof(uintptr_t));
  return !kind || !TextIn(*kind).ends_with("host");
}

// XLA gives the size only in its message, as in "trying to allocate 1.50GiB" or "allocate 1024 bytes". 0 if
// not.
uint64_t RequestedBytes(std::string_view message) {
  constexpr std::string_view kVerb = "allocate ";
  constexpr std::string_view kUnits = "KMGTP";
  const size_t verb = message.find(kVerb);
  if (verb == std::string_view::npos) return 0;
  // strtod would depend on the program's locale.
  double number = 0;
  double scale = 0;
  for (const char letter : std::span(message).subspan(verb + kVerb.size())) {
    if (letter >= '0' && letter <= '9') {
      number = 10 * number + (letter - '0');
      scale *= 10;
    } else if (letter == '.' && scale == 0) {
      scale = 1;
    } else {
      const size_t unit = kUnits.find(letter);
      if (unit != std::string_view::npos) number *= static_cast<double>(uint64_t{1} << (10 * unit + 10));
      return static_cast<uint64_t>(std::min(number / std::max(scale, 1.0), 1e18));
    }
  }
  return 0;
}

void RecordIfOutOfMemory(const TimedCall& call, void* error) {
  const auto object = reinterpret_cast<uintptr_t>(error);
  if (!ShouldWatch(kKind) || Get<int>(pjrt::kErrorCode, object) != pjrt::kResourceExhausted) return;
  Arguments message{offsetof(Arguments, words) + 2 * sizeof(uintptr_t), nullptr, object, {}};
  real->functions[pjrt::kErrorMessage](&message);
  // A kernel that needs too much shared memory gives the same code.
  if (TextIn(message).find("llocat") == std::string_view::npos) return;
  RecordPoolFailure(call, kKind, Get<int>(pjrt::kDeviceOrdinal, last_device), RequestedBytes(TextIn(message)),
                    TotalsOf(last_device).value_or(PoolTotals()), NowUs() - call.start_us);
}

// A call that ran out of memory may still succeed, and leave the error in its buffers for whoever uses them.
bool RecordIfEmpty(const TimedCall& call, uintptr_t buffer) {
  if (has_arena && NowUs() - call.start_us < kLongCallUs) [[likely]]
    return false;
  const uintptr_t event = Get(pjrt::kBufferReadyEvent, buffer);
  if (event == 0) return false;
  Arguments arguments{offsetof(Arguments, words), nullptr, event, {}};
  void* error = Get<uint8_t>(pjrt::kEventIsReady, event) != 0 ? real->functions[pjrt::kEventError](&arguments)
                                                              : nullptr;
  Ask(pjrt::kEventDestroy, event, 0);
  if (error == nullptr) return false;
  RecordIfOutOfMemory(call, error);
  DestroyError(error);
  return true;
}

// They are all on one device. The plugin is not called while the ledger is in use, since it may call CUDA.
void RecordBuffers(const TimedCall& call, std::span<const uintptr_t> buffers) {
  const uintptr_t device = buffers.empty() ? 0 : Get(pjrt::kBufferDevice, buffers.front());
  if (device == 0) return;
  last_device = device;
  if (RecordIfEmpty(call, buffers.front())) return;
  const int ordinal = Get<int>(pjrt::kDeviceOrdinal, device);
  Block blocks[32];
  size_t count = 0;
  for (const uintptr_t buffer : buffers) {
    if (const uint64_t bytes = IsOnDevice(buffer) ? Get(pjrt::kBufferSize, buffer) : 0)
      blocks[count++] = {buffer, bytes, ordinal};
    if (count == std::size(blocks)) RecordBlocks(call, kKind, {blocks, std::exchange(count, 0)});
  }
  RecordBlocks(call, kKind, {blocks, count});
  RecordTotalsIfDue(device, ordinal);
}

// Makes the real call. Its error stays the program's.
void* Forward(const TimedCall& call, pjrt::Slot slot, void* arguments) {
  void* error = real->functions[slot](arguments);
  if (error != nullptr) RecordIfOutOfMemory(call, error);
  return error;
}

template <pjrt::Slot kSlot, size_t kResult>
void* MakeBuffer(void* arguments) {
  const TimedCall call{{kApi, CUDALEDGER_CALLER()}};
  if (void* error = Forward(call, kSlot, arguments)) return error;
  if (ShouldWatch(kKind)) RecordBuffers(call, {&static_cast<const Arguments*>(arguments)->words[kResult], 1});
  return nullptr;
}

template <pjrt::Slot kSlot>
void* EndBuffer(void* arguments) {
  RecordBlockRelease(kKind, static_cast<const Arguments*>(arguments)->object);
  return real->functions[kSlot](arguments);
}

void* Compile(void* arguments) {
  const TimedCall call{{kApi, CUDALEDGER_CALLER()}};
  return Forward(call, pjrt::kCompile, arguments);
}

size_t OutputCountOf(uintptr_t loaded) {
  if (const LockGuard locked(lock); locked) {
    if (const size_t* known = output_counts.Find({loaded})) return *known;
  }
  const uintptr_t executable = Get(pjrt::kLoadedExecutableGetExecutable, loaded);
  const size_t count = Get(pjrt::kExecutableOutputCount, executable);
  if (executable != 0) Ask(pjrt::kExecutableDestroy, executable, 0);
  if (const LockGuard locked(lock); locked) output_counts.Set({loaded}, count);
  return count;
}

void* DestroyExecutable(void* arguments) {
  if (const LockGuard locked(lock); locked) {
    output_counts.Erase({static_cast<const Arguments*>(arguments)->object});
  } else {
    StopWatching(kKind, "a thread stalled while its blocks were recorded");
  }
  return real->functions[pjrt::kLoadedExecutableDestroy](arguments);
}

void* Execute(void* arguments) {
  const TimedCall call{{kApi, CUDALEDGER_CALLER()}};
  if (void* error = Forward(call, pjrt::kExecute, arguments)) return error;
  if (!ShouldWatch(kKind)) return nullptr;
  const auto& run = *static_cast<const pjrt::ExecuteArguments*>(arguments);
  const size_t output_count = OutputCountOf(run.executable);
  for (size_t device = 0; device < run.device_count; ++device) {
    // An input that was donated has become an output, although its object lives on.
    for (size_t input = 0; input < run.input_count; ++input) {
      if (Get<uint8_t>(pjrt::kBufferIsDeleted, run.inputs[device][input]) != 0)
        RecordBlockRelease(kKind, run.inputs[device][input]);
    }
    if (output_count != 0) RecordBuffers(call, {run.outputs[device], output_count});
  }
  return nullptr;
}

bool IsKnown(const pjrt::Table& table) {
  const size_t count = (table.size - offsetof(pjrt::Table, functions)) / sizeof(pjrt::Function*);
  if (table.major_version == pjrt::kMajorVersion && table.minor_version >= pjrt::kOldestMinorVersion &&
      table.size <= sizeof copy && count > pjrt::kBufferCopyToMemory && count <= std::size(table.functions))
    return true;
  StopWatching(kKind, Text<96>()
                          .Format("version %d.%d of its plugin interface is not known", table.major_version,
                                  table.minor_version)
                          .view());
  return false;
}

// The table may be in use, so what ends a buffer is wrapped before what makes one.
void Wrap(pjrt::Table& table) {
  const auto set = [&](pjrt::Slot slot, pjrt::Function* wrapper) {
    const bool is_there = offsetof(pjrt::Table, functions) + slot * sizeof wrapper < table.size &&
                          table.functions[slot] != nullptr;
    if (is_there) __atomic_store_n(&table.functions[slot], wrapper, __ATOMIC_RELEASE);
  };
  set(pjrt::kBufferDestroy, EndBuffer<pjrt::kBufferDestroy>);
  set(pjrt::kBufferDelete, EndBuffer<pjrt::kBufferDelete>);
  set(pjrt::kLoadedExecutableDestroy, DestroyExecutable);
  set(pjrt::kCompile, Compile);
  set(pjrt::kExecute, Execute);
  set(pjrt::kBufferFromHost, MakeBuffer<pjrt::kBufferFromHost, pjrt::kBufferFromHostResult>);
  set(pjrt::kBufferCopyToDevice, MakeBuffer<pjrt::kBufferCopyToDevice, pjrt::kCopyResult>);
  set(pjrt::kBufferCopyToMemory, MakeBuffer<pjrt::kBufferCopyToMemory, pjrt::kCopyResult>);
  set(pjrt::kTransferRetrieveBuffer, MakeBuffer<pjrt::kTransferRetrieveBuffer, pjrt::kCopyResult>);
  wrapped = &table;
  StartWatching(kKind);
}

const pjrt::Table* WrappedEntryPoint() {
  const pjrt::Table* table = real_entry_point.load()();
  const LockGuard locked(lock);
  if (locked && table != nullptr && real == nullptr && ShouldWatch(kKind) && IsKnown(*table)) {
    std::memcpy(&copy, table, table->size);
    real = table;
    Wrap(copy);
  }
  return locked && table != nullptr && table == real ? wrapped : table;
}

bool IsCudaPlugin(const void* function) {
  const std::string_view file = BaseName(ObjectAt(function).name);
  return file.starts_with("xla_cuda_plugin") || file.starts_with("pjrt_c_api_gpu_plugin");
}

}  // namespace

void TakeOverPlugin(const LoadedObject& object) {
  auto* entry_point = reinterpret_cast<EntryPoint*>(object.Dynamic().FindFunction(kEntryPoint));
  if (entry_point == nullptr || !IsCudaPlugin(reinterpret_cast<void*>(entry_point)) || !ShouldWatch(kKind))
    return;
  // The program has the plugin's own table, so that is changed, and the copy keeps the real functions.
  auto* table = const_cast<pjrt::Table*>(entry_point());
  const LockGuard locked(lock);
  if (!locked || table == nullptr || real != nullptr || !IsKnown(*table)) return;
  if (!IsWritable(table) || !IsWritable(reinterpret_cast<char*>(table) + table->size - sizeof(void*)))
    return StopWatching(kKind, "its plugin's table cannot be changed");
  std::memcpy(&copy, table, table->size);
  real = &copy;
  Wrap(*table);
}

void RevealBuffers() {
  wrapped->functions[pjrt::kBufferUnsafePointer] = [](void* arguments) -> void* {
    static_cast<Arguments*>(arguments)->words[0] = static_cast<const Arguments*>(arguments)->object;
    return nullptr;
  };
}

void* LookUpEntryPoint(void* handle, const char* name) {
  void* function = LookUp(handle, name);
  const ErrnoSaver keep;
  if (function == nullptr || !IsCudaPlugin(function) || !ShouldWatch(kKind)) return function;
  EntryPoint* first = nullptr;
  if (real_entry_point.compare_exchange_strong(first, reinterpret_cast<EntryPoint*>(function)) ||
      first == reinterpret_cast<EntryPoint*>(function))
    return reinterpret_cast<void*>(WrappedEntryPoint);
  StopWatching(kKind, "the program loaded two copies of its CUDA plugin");
  return function;
}

}  // namespace cudaledger::preload::xla
