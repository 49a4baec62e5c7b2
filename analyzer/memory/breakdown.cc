// Sets the components against the measured value, and judges what is left.
#include <cmath>

#include "analyzer/growth/forecast.h"
#include "analyzer/memory/components.h"
#include "analyzer/memory/passes.h"

namespace cudaledger::analyzer {
namespace {

constexpr double kMinRise = 8 << 20;
// In a shorter run, a host rise of a few percent is as likely to be warm-up.
constexpr uint64_t kWarmUpUs = 600'000'000;
constexpr double kMinPoolRise = 128 << 20;
constexpr size_t kMaxStepsUp = 3;

void SetAt(TimeSeries& series, size_t bucket, double value) {
  if (bucket == series.mean.size()) return void(series.latest = value);
  series.low[bucket] = series.mean[bucket] = static_cast<float>(value);
}

// Scales an estimate down until it fits what is left nearly all the time, and cuts it where it still does
// not. Cutting alone would let a steady estimate that is too high hide a leak, by growing with it.
void Fit(Component& component, const TimeSeries& left) {
  TimeSeries& estimate = component.series;
  const double highest = Highest(estimate);
  std::vector<double> ratios;
  for (size_t bucket = 0; bucket <= estimate.mean.size(); ++bucket) {
    const double ratio = ValueAt(left, bucket) / ValueAt(estimate, bucket);
    if (ValueAt(estimate, bucket) > highest / 4 && std::isfinite(ratio)) ratios.push_back(ratio);
  }
  // A context has all its memory by the time that it is counted.
  double most = 1;
  if (component.type == Component::kContexts && ratios.size() >= 3)
    most = std::clamp(std::max({ratios[0], ratios[1], ratios[2]}), 0.0, 1.0);
  std::ranges::sort(ratios);
  const double scale = ratios.empty() ? 1 : std::clamp(ratios[ratios.size() / 5], 0.0, most);
  for (size_t bucket = 0; bucket <= estimate.mean.size(); ++bucket)
    SetAt(estimate, bucket,
          std::min(scale * ValueAt(estimate, bucket), std::max(ValueAt(left, bucket), 0.0)));
}

// Memory that is allocated and never touched is not resident. Most of it is a few large buffers, so it is
// taken off as a constant, where scaling would also shrink the growth.
void DropUntouched(TimeSeries& heap, const TimeSeries& left) {
  std::vector<double> excesses;
  for (size_t bucket = 0; bucket < heap.mean.size(); ++bucket) {
    if (const double excess = ValueAt(heap, bucket) - ValueAt(left, bucket); std::isfinite(excess))
      excesses.push_back(excess);
  }
  std::ranges::sort(excesses);
  const double untouched = excesses.empty() ? 0 : std::max(excesses[excesses.size() * 4 / 5], 0.0);
  for (size_t bucket = 0; bucket <= heap.mean.size(); ++bucket)
    SetAt(heap, bucket, std::max(ValueAt(heap, bucket) - untouched, 0.0));
}

void Balance(MemoryBreakdown& memory, const TimeSeries& measured) {
  memory.measured = std::ranges::any_of(measured.mean, [](float bytes) { return !std::isnan(bytes); });
  if (!memory.measured) {
    for (const Component& component : memory.components) AddTo(memory.total, component.series);
    return;
  }
  memory.total = measured;
  TimeSeries left = measured;
  for (const bool estimated : {false, true}) {
    for (Component& component : memory.components) {
      if (component.estimated != estimated) continue;
      if (component.type == Component::kHeap) DropUntouched(component.series, left);
      if (estimated) Fit(component, left);
      AddTo(left, component.series, -1);
    }
  }
  left.low = left.mean;
  memory.components.push_back({Component::kUnexplained, false, std::move(left)});
}

// While a call is under way, the driver has the memory and the ledger does not. Of a few buckets next to each
// other, take the one that is least disturbed so.
size_t LeastUnexplained(const MemoryBreakdown& memory, std::vector<size_t> buckets) {
  const Component* unexplained = memory.Find(Component::kUnexplained);
  if (unexplained == nullptr) return buckets.front();
  const auto size = [&](size_t bucket) { return std::abs(ValueAt(unexplained->series, bucket)); };
  const size_t best = std::ranges::min(buckets, {}, size);
  return size(buckets.front()) <= size(best) + ValueAt(memory.total, buckets.front()) / 20 ? buckets.front()
                                                                                           : best;
}

// What is known to be in use, of the memory taken since the first CUDA call.
double InUse(const MemoryBreakdown& memory, size_t bucket) {
  double sum = 0;
  for (const Component& component : memory.components) {
    const bool idle = component.type == Component::kAllocator || component.type == Component::kPools;
    if (!idle && component.type > Component::kBeforeAttaching && component.type != Component::kUnexplained)
      sum += ValueAt(component.series, bucket);
  }
  return sum;
}

// The final clean-up lowers the total, or only what is in use if the memory is not given back. `last` is
// the latest bucket that may be chosen.
size_t BucketBeforeCleanUp(const MemoryBreakdown& memory, const Run& run, size_t last) {
  const auto total = [&](size_t bucket) { return ValueAt(memory.total, bucket); };
  const size_t first = std::min((last + 1) * 3 / 4, run.work_end - 1);
  double most_total = 0;
  double most_in_use = 0;
  for (size_t bucket = first; bucket <= last; ++bucket) {
    most_total = std::max(most_total, total(bucket));
    most_in_use = std::max(most_in_use, InUse(memory, bucket));
  }
  for (const double least_in_use : {0.9 * most_in_use, 0.0}) {
    for (size_t bucket = last + 1; bucket-- > first;) {
      if (!(total(bucket) >= 0.9 * most_total) || InUse(memory, bucket) < least_in_use) continue;
      // A slow clean-up began before it had released a tenth.
      while (bucket != last && bucket > first && total(bucket - 1) >= 0.99 * total(bucket) &&
             InUse(memory, bucket - 1) > InUse(memory, bucket))
        --bucket;
      return bucket;
    }
  }
  return last;
}

// False if there is no value to go by.
bool ChooseBuckets(MemoryBreakdown& memory, const History& history, const Run& run) {
  const auto few_from = [&](size_t bucket, int step, double least = 0) {
    std::vector<size_t> buckets;
    for (; bucket <= history.buckets && buckets.size() < 4; bucket += static_cast<size_t>(step)) {
      if (ValueAt(memory.total, bucket) >= least) buckets.push_back(bucket);
    }
    return buckets;
  };
  const bool growing = memory.trend.verdict == Trend::kGrowing;
  const size_t end =
      run.exited ? BucketBeforeCleanUp(memory, run, (growing ? memory.trend.end : history.buckets) - 1)
                 : history.buckets;
  const std::vector<size_t> late =
      few_from(end, -1, run.exited && !growing ? std::fmax(0.9 * ValueAt(memory.total, end), 0) : 0);
  if (late.empty()) return false;
  memory.last = LeastUnexplained(memory, late);
  // A device is measured only once it has a context. In that first bucket, the means of the parts also cover
  // the samples before, so they fall short of the total. The latest sample is of one instant.
  const bool is_first = memory.last == few_from(0, 1).front();
  if (memory.device >= 0 && is_first && memory.total.latest >= ValueAt(memory.total, memory.last))
    memory.last = history.buckets;
  const size_t start = std::min(growing ? memory.trend.first : memory.last / 2, memory.last);
  memory.first = std::min(LeastUnexplained(memory, few_from(start, 1)), memory.last);
  const auto time_of = [&](size_t bucket) {
    return bucket == history.buckets ? history.latest_us : bucket * history.bucket_us + history.bucket_us / 2;
  };
  memory.first_us = time_of(memory.first);
  memory.last_us = time_of(memory.last);
  return true;
}

// A step in the middle of a bucket shows in two means, so neighbouring rises are one moment.
std::vector<StepUp> StepsUpOf(const TimeSeries& series, const Trend& trend, uint64_t bucket_us) {
  const double whole = Rise(series, trend.first, trend.end);
  std::vector<StepUp> steps_up;
  for (size_t bucket = trend.first + 1; bucket < trend.end; ++bucket) {
    if (!(Rise(series, bucket - 1, bucket + 1) > 2 * whole / static_cast<double>(trend.end - trend.first)))
      continue;
    steps_up.push_back({bucket * bucket_us, Rise(series, bucket - 1, std::min(bucket + 2, trend.end))});
    ++bucket;
  }
  std::ranges::stable_sort(steps_up, std::greater(), &StepUp::bytes);
  steps_up.resize(std::min(steps_up.size(), kMaxStepsUp));
  double largest = 0;
  for (const StepUp& step : steps_up) largest += step.bytes;
  std::ranges::sort(steps_up, {}, &StepUp::time_us);
  return largest >= whole / 4 ? steps_up : std::vector<StepUp>();
}

bool Complete(MemoryBreakdown& memory, const TimeSeries& measured, const History& history, const Run& run) {
  Balance(memory, measured);
  if (memory.total.mean.empty()) return false;
  double least = kMinRise;
  if (MayBeWarmUp(memory, history)) least = std::max(least, ValueAt(memory.total, history.buckets / 2) / 20);
  memory.trend = DetectTrend(memory.total, run, least);
  if (!ChooseBuckets(memory, history, run)) return false;

  memory.bytes = ValueAt(memory.total, memory.last);
  memory.growth = memory.bytes - ValueAt(memory.total, memory.first);
  for (Component& component : memory.components) {
    component.bytes = ValueAt(component.series, memory.last);
    component.growth = component.bytes - ValueAt(component.series, memory.first);
  }
  if (memory.trend.verdict != Trend::kGrowing) return true;
  const double rate = memory.trend.per_second;
  memory.forecast = ForecastOf(history, memory.device, memory.device < 0 ? Cost{0, rate} : Cost{rate, 0},
                               memory.trend.first, memory.trend.end);
  if (const Component* pools = memory.Find(Component::kPools))
    memory.pools = DetectTrend(pools->series, run, kMinPoolRise);
  if (const Component* unexplained = memory.Find(Component::kUnexplained)) {
    // The estimates for other hardware may be out by as much as they explain.
    double doubt = 0;
    for (const Component& component : memory.components) {
      if (&component != unexplained)
        doubt += std::max(component.growth, 0.0) * (component.estimated ? 1 : 0.1);
    }
    memory.unexplained = DetectTrend(unexplained->series, run, std::max(least, doubt));
    // A difference of series is noisier than either, so the total may show what its main part does not.
    if (memory.unexplained.verdict != Trend::kGrowing && memory.growth >= least &&
        unexplained->growth > std::max(doubt, 0.9 * memory.growth)) {
      memory.unexplained = memory.trend;
    }
    if (memory.unexplained.verdict == Trend::kGrowing)
      memory.steps_up = StepsUpOf(unexplained->series, memory.unexplained, history.bucket_us);
  }
  return true;
}

// The values are not all of one instant, so they can add up to more than the whole. The excess comes off the
// least certain, which are the last.
void Trim(std::vector<Component>& components, double Component::*part, double whole) {
  double left = std::max(whole, 0.0);
  for (Component& component : components) left -= component.*part = std::clamp(component.*part, 0.0, left);
}

}  // namespace

bool MayBeWarmUp(const MemoryBreakdown& memory, const History& history) {
  return memory.device < 0 && history.latest_us < kWarmUpUs;
}

void RemoveNegativeParts(MemoryBreakdown& memory) {
  for (Component& component : memory.components) {
    component.part_of_growth = component.growth;
    if (component.type != Component::kUnexplained) continue;
    for (size_t bucket = 0; bucket <= component.series.mean.size(); ++bucket)
      SetAt(component.series, bucket, std::max(ValueAt(component.series, bucket), 0.0));
  }
  Trim(memory.components, &Component::bytes, memory.bytes);
  Trim(memory.components, &Component::part_of_growth, memory.growth);
}

const Component* MemoryBreakdown::Find(Component::Type type) const {
  const auto found = std::ranges::find(components, type, &Component::type);
  return found == components.end() ? nullptr : &*found;
}

std::vector<MemoryBreakdown> ComputeBreakdowns(const Ledger& ledger, const History& history, const Run& run,
                                               const Process& process) {
  std::vector<MemoryBreakdown> breakdowns;
  if (history.buckets == 0) return breakdowns;
  const auto add = [&](int device, std::vector<Component> components, const TimeSeries& measured) {
    MemoryBreakdown memory;
    memory.device = device;
    memory.components = std::move(components);
    if (Complete(memory, measured, history, run)) breakdowns.push_back(std::move(memory));
  };
  for (const auto& [device, of_device] : history.devices)
    add(device, ComponentsOfDevice(ledger, history, device), of_device.process);
  add(-1, ComponentsOfHost(ledger, history, process), history.resident);
  return breakdowns;
}

std::optional<PeakUse> PeakOf(const History& history, const StackReader& stacks) {
  if (!history.peak || history.peak->bytes == 0) return std::nullopt;
  return PeakUse{history.peak->time_us, history.peak->bytes, stacks.ReadByBytes(history.peak->holders)};
}

}  // namespace cudaledger::analyzer
