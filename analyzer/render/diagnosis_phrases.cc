// Words a process's diagnosis.
#include "analyzer/render/diagnosis_phrases.h"

#include <fmt/format.h>

#include "analyzer/render/growth_phrases.h"
#include "analyzer/render/phrases.h"
#include "analyzer/render/pool_phrases.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kProcessesNamed = 3;

// Leaves out the empty ones.
std::string Sentences(std::vector<std::string> sentences) {
  std::erase(sentences, "");
  return fmt::format("{}", fmt::join(sentences, " "));
}

std::string PlaceOfFirst(const Process& process) {
  const Finding& first = *FastestGrowing(process);
  const Frame* blamed = process.MainSite(first).stack.Blamed();
  if (blamed == nullptr) return "an unknown place";
  const Frame* caller = DistinguishingCaller(process, first);
  return ShortPlace(*blamed) + (caller == nullptr ? "" : ", called from " + ShortPlace(*caller));
}

bool HasNoLineOfTheUser(const Site& site) {
  return !site.kind->Is(kSampled) && !site.held_by.empty() && IsOnLibraryThread(site.stack);
}

std::string AtSites(const Process& process, const Cause& cause) {
  const auto count = static_cast<uint64_t>(
      std::ranges::count_if(process.findings, [](const Finding& each) { return each.growth.growing(); }));
  if (count == 0) return "at sites that a filter, a suppression or the baseline hides";
  const Site& first = process.MainSite(*FastestGrowing(process));
  if (count == 1 && HasNoLineOfTheUser(first)) return "in what is kept by " + first.held_by.name;
  if (count == 1) return "at " + PlaceOfFirst(process);
  const bool one_line = std::ranges::all_of(process.findings, [&](const Finding& each) {
    if (!each.growth.growing()) return true;
    const AttributedStack& stack = process.MainSite(each).stack;
    return stack.line_key == first.stack.line_key && CallerApartFrom(stack, first.stack) == nullptr;
  });
  return fmt::format("at {}{}{}", one_line ? "" : Number(count) + " places, fastest at ",
                     PlaceOfFirst(process),
                     cause.forecast ? " (together, " + DescribeForecast(*cause.forecast) + ")" : "");
}

std::string CauseOf(const PastRise& rise) {
  if (rise.pool) return ", in a framework's cache";
  if (rise.stack) return ", most of it by " + OneLine(*rise.stack);
  switch (rise.component.value_or(Component::kUnexplained)) {
    case Component::kKernelStacks:
      return ", when the driver reserved a larger stack for every thread that the GPU can run, for a kernel "
             "with much "
             "local memory or a higher stack limit";
    case Component::kContexts:
      return ", when another context was opened";
    case Component::kPools:
      return ", in freed memory that its pools keep";
    case Component::kAllocator:
      return ", in freed memory that the allocator keeps";
    case Component::kHandles:
      return ", for streams and events";
    default:
      return "";
  }
}

// "its memory on device 0 rose by 1.3 GiB between 2.1 s and 2.3 s", with the cause.
std::string Step(const PastRise& rise) {
  return fmt::format("{} rose by {}{} between {} and {}{}",
                     rise.device < 0 ? "host memory" : fmt::format("its memory on device {}", rise.device),
                     SignedSize(rise.bytes), rise.component == Component::kUnexplained ? ", untracked," : "",
                     Duration(rise.first_us), Duration(rise.last_us), CauseOf(rise));
}

// A filled cache and a leak on a quiet night look alike, so this promises nothing.
std::string AfterRise(const Process& process, const Finding& line) {
  const Site& site = process.MainSite(line);
  const Frame* blamed = site.stack.Blamed();
  const std::string who = HasNoLineOfTheUser(site)
                              ? "What is kept by " + site.held_by.name
                              : site.stack.api + (blamed == nullptr ? "" : " at " + ShortPlace(*blamed));
  return fmt::format("{} gained {}{}.", who, DescribeRise(*site.kind, line.growth.evidence),
                     SinceRise(line.growth.evidence));
}

std::string CacheGrowth(const Pool& pool, const PastRise& rise) {
  const std::string growth =
      fmt::format("{} grew by {} between {} and {}", TitleOf(pool), SignedSize(rise.bytes),
                  Duration(rise.first_us), Duration(rise.last_us));
  if (pool.blocks == nullptr)
    return fmt::format(
        "Only {}. It keeps every buffer that it ever needed, so inputs of new sizes do that without any "
        "leak.",
        growth);
  return fmt::format("No {} pile up; {}, and keeps what it has for reuse.", pool.blocks->plural, growth);
}

// For a process in which nothing was seen to grow. `alone` is false if the findings are shown too.
std::string Level(const Process& process, bool alone, std::string_view if_flat) {
  const Diagnosis& diagnosis = process.diagnosis;
  if (const Finding* line = LargestRise(process)) {
    const bool more = diagnosis.past_rise && diagnosis.past_rise->bytes > 2 * line->growth.evidence.bytes;
    return Sentences(
        {alone ? AfterRise(process, *line) : "", more ? "Also, " + Step(*diagnosis.past_rise) + "." : ""});
  }
  if (!diagnosis.past_rise) return std::string(alone || process.findings.empty() ? if_flat : "");
  if (diagnosis.past_rise->pool)
    return CacheGrowth(process.pools[*diagnosis.past_rise->pool], *diagnosis.past_rise);
  if (!diagnosis.past_rise->unsettled)
    return "Nothing keeps growing, though " + Step(*diagnosis.past_rise) + ".";
  return fmt::format("No steady growth was seen, but {}. A longer run will tell whether that goes on.",
                     Step(*diagnosis.past_rise));
}

std::string Inside(const Process& process, const Cause& cause) {
  if (cause.type == Cause::kSites) return AtSites(process, cause);
  std::string details =
      cause.type == Cause::kDescriptors ? Rate(cause.per_second, 0) : Rate(0, cause.per_second);
  const auto memory = std::ranges::find(process.memory, cause.device, &MemoryBreakdown::device);
  if ((cause.type == Cause::kHost || cause.type == Cause::kDriver) && memory != process.memory.end()) {
    std::vector<std::string> times;
    for (const StepUp& step : memory->steps_up) times.push_back(Duration(step.time_us));
    if (!times.empty()) {
      details += fmt::format(", most at {}", fmt::join(times, ", "));
    } else if (memory->unexplained.first > memory->last / 10) {
      details += " since " + Duration(memory->unexplained.first * process.bucket_us);
    }
  }
  if (cause.forecast) details += "; " + DescribeForecast(*cause.forecast);
  if (cause.type == Cause::kDescriptors) return fmt::format("in open descriptors ({})", details);
  if (cause.type == Cause::kPools)
    return fmt::format("in freed memory that the pools of device {} keep ({})", cause.device, details);
  if (cause.type == Cause::kAllocator)
    return fmt::format("in freed memory that the host's allocator keeps ({})", details);
  if (cause.type == Cause::kHost && process.heap.sampled()) {
    const bool unseen = memory != process.memory.end() && memory->unexplained.verdict == Trend::kGrowing;
    return fmt::format("on the host, {} ({})",
                       unseen ? "outside the sampled heap or in blocks reserved earlier"
                              : "in the heap, but not clearly at any one site",
                       details);
  }
  const std::string_view or_missed = process.gaps.empty() ? "" : ", or through the calls that were missed";
  if (cause.type == Cause::kHost)
    return fmt::format("on the host, outside CUDA's resources{} ({})", or_missed, details);
  return fmt::format("inside the driver on device {}, untracked{} ({})", cause.device, or_missed, details);
}

std::string ListOtherProcesses(const Cause& cause) {
  std::vector<std::string> names;
  for (const OtherProcess& each : cause.other_processes) {
    if (names.size() == kProcessesNamed) {
      names.push_back(fmt::format("and {} more", cause.other_processes.size() - kProcessesNamed));
      break;
    }
    names.push_back(fmt::format("{}{}pid {} with {}", each.name, each.name.empty() ? "" : " ", each.pid,
                                Size(each.bytes)));
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string Versions(const Diagnosis& diagnosis) {
  return fmt::format("driver {}, {}", diagnosis.driver_version.empty() ? "unknown" : diagnosis.driver_version,
                     diagnosis.system.empty() ? "unknown system" : diagnosis.system);
}

std::string RiseOutside(const Cause& cause) {
  return fmt::format("use of device {} rose by {}{}", cause.device, SignedSize(cause.bytes),
                     cause.forecast ? " (" + DescribeForecast(*cause.forecast) + ")" : "");
}

// For a user who came because free memory falls, and was given no finding.
std::string Drift(const Process& process) {
  const std::optional<Cause>& drift = process.diagnosis.drift;
  if (!drift || !process.findings.empty()) return "";
  return fmt::format("Outside this process, use of device {} rose by {}, and {} is still free.",
                     drift->device, SignedSize(drift->bytes), SignedSize(drift->free_bytes));
}

std::string OneTimeCost(const Cause& cause) {
  return fmt::format(
      "about {} on the device{} is the one-time cost of a context", SignedSize(cause.bytes),
      cause.host_bytes >= 1 << 20 ? " and " + SignedSize(cause.host_bytes) + " on the host" : "");
}

std::string Unknown(const Diagnosis& diagnosis, const Cause& cause) {
  if (cause.device < 0)
    return "Nothing was seen to grow, but some calls or figures are missing, so growth cannot be ruled out.";
  if (cause.rose_outside) {
    return fmt::format(
        "Nothing tracked grows, yet {}; with no NVML figure for this process, the cause may be this "
        "process inside the driver, another process, or the system ({}).",
        RiseOutside(cause), Versions(diagnosis));
  }
  return fmt::format(
      "Nothing tracked grows{}; with no NVML figure for this process, growth inside the driver cannot be "
      "known.",
      cause.bytes > 0 ? ", and " + OneTimeCost(cause) : "");
}

std::string WhereItGrows(const Process& process, bool alone) {
  const char* verb = process.state == State::kRunning ? "grows" : "grew";
  std::vector<std::string> sentences;
  for (const Cause& cause : process.diagnosis.causes) {
    if (alone || cause.type != Cause::kSites || FastestGrowing(process) == nullptr) {
      sentences.push_back(fmt::format("{} {}{} {}.", alone || sentences.size() > 1 ? "It" : "The process",
                                      sentences.empty() ? "" : "also ", verb, Inside(process, cause)));
      continue;
    }
    const std::optional<Forecast> forecast = JointForecast(process);
    sentences.push_back(forecast ? fmt::format("At these rates {}.", DescribeForecast(*forecast)) : "");
  }
  return Sentences(std::move(sentences));
}

std::string WhyNoVerdict(const Process& process, bool alone) {
  const Diagnosis& diagnosis = process.diagnosis;
  // What a program leaves at its exit is a leak, whether it grew or not.
  if (!alone && !process.findings.empty() && !NeedsTrend(process)) return "";
  if (!diagnosis.why_no_history.empty())
    return fmt::format("There is no history to tell what grows: {}.", diagnosis.why_no_history);
  if (process.since_us) return "The time that this report covers is too short to tell what grows.";
  const Cause& cause = diagnosis.causes.front();
  return fmt::format("{} too short to tell what grows{}.",
                     process.state == State::kRunning ? "So far the run is" : "The run was",
                     cause.bytes > 0 && process.findings.empty() ? "; " + OneTimeCost(cause) : "");
}

std::string WhereItWent(const Process& process, bool alone) {
  const Diagnosis& diagnosis = process.diagnosis;
  const Cause& cause = diagnosis.causes.front();
  if (diagnosis.IsGrowth()) return WhereItGrows(process, alone);
  switch (cause.type) {
    case Cause::kScattered:
      return fmt::format(
          "Memory on {} was still rising ({}), but at no one site, as in start-up; a longer run will tell.",
          cause.device < 0 ? "the host" : fmt::format("device {}", cause.device), Rate(0, cause.per_second));
    case Cause::kOtherProcess:
      return Sentences({Level(process, alone, "This process is flat."),
                        fmt::format("Device {} had only {} free because of other processes: {}.",
                                    cause.device, SignedSize(cause.free_bytes), ListOtherProcesses(cause))});
    case Cause::kSystem:
      return Sentences(
          {Level(process, alone, "This process is flat."),
           fmt::format("Outside this process, {}, so the cause is the driver and system ({}){} or a process "
                       "that NVML does not list.",
                       RiseOutside(cause), Versions(diagnosis),
                       cause.managed_by_os ? ", which may keep its file cache in this GPU's memory," : "")});
    case Cause::kUnknown:
      return Sentences(
          {alone && LargestRise(process) != nullptr ? AfterRise(process, *LargestRise(process)) : "",
           alone || process.findings.empty() || cause.rose_outside ? Unknown(diagnosis, cause) : "",
           diagnosis.past_rise ? "Also, " + Step(*diagnosis.past_rise) + "." : ""});
    case Cause::kOneTime:
      return Sentences({Level(process, alone, fmt::format("Nothing keeps growing: {}.", OneTimeCost(cause))),
                        Drift(process)});
    case Cause::kFlat:
      return Sentences(
          {Level(process, alone, "Nothing keeps growing, on the device or on the host."), Drift(process)});
    default:
      return WhyNoVerdict(process, alone);
  }
}

std::string NextStep(const Process& process) {
  if (process.heap.sampled() || !process.heap.problem.empty()) return "";
  const bool on_host = std::ranges::any_of(process.diagnosis.causes, [](const Cause& cause) {
    return cause.type == Cause::kHost || (cause.type == Cause::kScattered && cause.device < 0);
  });
  if (on_host) return "To name the line, run it with --host-heap.";
  // A steady leak on the heap looks just like a side effect of the findings.
  if (std::ranges::count(process.side_effects, Cause::kHost, &SideEffect::type) != 0)
    return "To rule out a separate leak on the host, run it with --host-heap.";
  return "";
}

}  // namespace

std::string Conclusion(const Process& process) {
  return Sentences({WhereItWent(process, /*alone=*/true), NextStep(process)});
}

std::string ClosingSentence(const Process& process) {
  if (process.cuda_failed_to_start) return "";
  return Sentences({WhereItWent(process, /*alone=*/false), NextStep(process)});
}

}  // namespace cudaledger::analyzer
