// Sets the device's use against the process's own, and against what the other processes hold.
#include "analyzer/growth/forecast.h"
#include "analyzer/memory/passes.h"

namespace cudaledger::analyzer {
namespace {

constexpr double kMinOutsideRise = 32 << 20;
// With less than this part of a device free, its memory is short even if no allocation has failed yet.
constexpr double kPartFreeWhenShort = 0.25;

// What is in use on the device, less what the process is known to have.
TimeSeries OthersOf(const MemoryBreakdown& memory, const DeviceHistory& device, const History& history,
                    const Process& process) {
  TimeSeries others = device.used;
  if (device.shares_host_memory && !history.available.mean.empty()) {
    others = {};
    AddTo(others, history.available, -1);
    const auto host = std::ranges::find(process.memory, -1, &MemoryBreakdown::device);
    if (host != process.memory.end()) AddTo(others, host->total, -1);
  }
  if (!others.mean.empty()) AddTo(others, memory.total, -1);
  others.low = others.mean;
  return others;
}

// The free bytes at a moment when the process lacked memory that it would have had but for the others. They
// are the reason if they held more than it did, or had taken what was missing since `start`.
std::optional<double> ShortageFromOthers(const MemoryBreakdown& memory, const DeviceHistory& device,
                                         const TimeSeries& others, size_t start, const History& history,
                                         const Process& process) {
  if (device.shares_host_memory || device.used.mean.empty()) return std::nullopt;
  const auto capacity = static_cast<double>(device.capacity);
  // Each is a bucket and the bytes asked for. A failure may come after the last sample of its bucket.
  std::vector<std::pair<size_t, double>> moments;
  for (const Error& error : process.errors) {
    if (!error.out_of_memory || error.kind->Is(kOnHost) || error.device != memory.device) continue;
    for (const uint64_t bucket : {error.time_us / history.bucket_us, error.time_us / history.bucket_us + 1})
      moments.emplace_back(std::min<uint64_t>(bucket, history.buckets), static_cast<double>(error.bytes));
  }
  moments.emplace_back(memory.last, 0);
  for (const auto& [bucket, asked] : moments) {
    const double free = std::max(capacity - ValueAt(device.used, bucket), 0.0);
    const double missing = std::max(asked, kPartFreeWhenShort * capacity) - free;
    const double theirs = ValueAt(others, bucket);
    if (missing > 0 && theirs >= missing &&
        (theirs > ValueAt(memory.total, bucket) || theirs - ValueAt(others, start) >= missing))
      return free;
  }
  return std::nullopt;
}

Outside OutsideOf(const MemoryBreakdown& memory, const History& history, const Process& process,
                  const Run& run) {
  const DeviceHistory& device = history.devices.at(memory.device);
  const TimeSeries others = OthersOf(memory, device, history, process);
  // Until the context is open, its memory belongs to nobody.
  size_t start = 0;
  while (start < memory.last && !(ValueAt(memory.total, start) >= memory.bytes / 2)) ++start;
  start = std::min(start + 1, memory.last);
  const double rise = ValueAt(others, memory.last) - ValueAt(others, start);
  const Trend trend = DetectTrend(others, run, kMinOutsideRise);

  Cause cause{Cause::kUnknown, memory.device};
  cause.rose_outside = rise >= kMinOutsideRise;
  const bool steady = cause.rose_outside && trend.verdict == Trend::kGrowing;
  cause.bytes = cause.rose_outside ? rise : 0;
  cause.per_second = steady ? trend.per_second : 0;
  if (steady)
    cause.forecast = ForecastOf(history, memory.device, {trend.per_second, 0}, trend.first, trend.end);
  cause.managed_by_os = device.managed_by_os;
  const auto gain = [&](const OtherProcess& other) {
    const bool newcomer = other.first_us > (start + 1) * history.bucket_us;
    return static_cast<double>(other.bytes) - (newcomer ? 0 : static_cast<double>(other.first_bytes));
  };
  cause.other_processes = device.other_processes;
  // Without a value for this process, it may be one of those listed, under another number. The system's free
  // memory moves for many reasons.
  if (!memory.measured)
    return {(device.shares_host_memory ? steady : cause.rose_outside) ? std::optional(cause) : std::nullopt,
            {}};

  double gained = 0;
  double listed = 0;
  for (const OtherProcess& other : cause.other_processes) {
    gained += std::max(gain(other), 0.0);
    listed += static_cast<double>(other.bytes);
  }
  if (const std::optional<double> free =
          ShortageFromOthers(memory, device, others, start, history, process)) {
    cause.free_bytes = *free;
    cause.type =
        listed > 0 && listed >= ValueAt(others, history.buckets) / 2 ? Cause::kOtherProcess : Cause::kSystem;
    if (cause.type == Cause::kOtherProcess || cause.rose_outside) return {cause, {}};
  }
  // The list is of the latest sample, by when a process that took the memory may have ended.
  if (!steady || ValueAt(others, history.buckets) - ValueAt(others, start) < rise / 2) return {};
  cause.type = gained >= rise / 2 ? Cause::kOtherProcess : Cause::kSystem;
  if (cause.type == Cause::kSystem) return {cause, {}};
  cause.free_bytes = device.shares_host_memory
                         ? ValueAt(history.available, memory.last)
                         : static_cast<double>(device.capacity) - ValueAt(device.used, memory.last);
  return {{}, cause};
}

}  // namespace

Outside LookOutside(const History& history, const Process& process, const Run& run) {
  Outside largest;
  for (const MemoryBreakdown& memory : process.memory) {
    if (memory.device < 0) continue;
    const Outside found = OutsideOf(memory, history, process, run);
    for (const auto part : {&Outside::cause, &Outside::drift}) {
      if (found.*part && (!(largest.*part) || (found.*part)->bytes > (largest.*part)->bytes))
        largest.*part = found.*part;
    }
  }
  return largest;
}

}  // namespace cudaledger::analyzer
