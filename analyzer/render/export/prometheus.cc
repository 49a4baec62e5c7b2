// Prometheus's text format, as node_exporter's textfile collector reads it.
#include <fmt/format.h>

#include "absl/strings/str_replace.h"
#include "analyzer/render/export/export.h"
#include "analyzer/render/phrases.h"

namespace cudaledger::analyzer {
namespace {

// Each finding is a few series, and a fleet has many processes.
constexpr size_t kFindingsExported = 20;

class Metrics {
 public:
  // Values with equal labels are summed, since a collector refuses a file that repeats a series.
  void Add(const char* name, const char* help, const std::string& labels, auto value) {
    Family& family = families_[name];
    family.help = help;
    family.values[labels] += static_cast<double>(value);
  }

  void Write(std::ostream& out) const {
    for (const auto& [name, family] : families_) {
      out << fmt::format("# HELP cudaledger_{0} {1}\n# TYPE cudaledger_{0} {2}\n", name, family.help,
                         name.ends_with("_total") ? "counter" : "gauge");
      for (const auto& [labels, value] : family.values)
        out << fmt::format("cudaledger_{}{} {}\n", name, labels.empty() ? "" : "{" + labels.substr(1) + "}",
                           value);
    }
  }

 private:
  struct Family {
    std::string help;
    std::map<std::string, double> values;
  };
  std::map<std::string, Family> families_;
};

// With a comma in front.
std::string Tag(std::string_view name, std::string_view value) {
  return fmt::format(",{}=\"{}\"", name,
                     absl::StrReplaceAll(Printable(value), {{"\\", "\\\\"}, {"\"", "\\\""}}));
}
std::string TagsOf(const Site& site) {
  return Tag("kind", site.kind->name) + Tag("status", StatusName(site.status));
}
std::string WhereTags(int device) {
  return device < 0 ? Tag("where", "host") : Tag("where", "device") + Tag("device", std::to_string(device));
}

void AddFindingMetrics(Metrics& metrics, const Process& process, const std::string& who, size_t most) {
  for (const bool growing : {false, true}) {
    const auto alike = [&](const Finding& finding) { return finding.growth.growing() == growing; };
    metrics.Add("findings", "Lines that hold what they have not released, or whose holdings grow.",
                who + Tag("growing", growing ? "true" : "false"),
                std::ranges::count_if(process.findings, alike));
  }
  const auto rose = [](const Finding& finding) { return finding.growth.rose(); };
  metrics.Add("risen_lines", "Lines that gained after the start-up, and have been quiet since.", who,
              std::ranges::count_if(process.findings, rose) + std::ssize(process.risen));
  for (const Finding& finding : std::span(process.findings).first(std::min(most, process.findings.size()))) {
    const Site& site = process.MainSite(finding);
    const Frame* frame = site.stack.Blamed();
    const std::string tags = who + TagsOf(site) + Tag("function", frame != nullptr ? FrameName(*frame) : "") +
                             Tag("place", frame != nullptr ? FramePlace(*frame) : "");
    metrics.Add("finding_handles", "The handles of one finding.", tags, finding.totals.count);
    metrics.Add("finding_bytes", "The bytes of one finding, with what it owns, less its pool blocks.", tags,
                finding.totals.bytes + finding.totals.owned_bytes - finding.totals.lent_bytes);
    metrics.Add("finding_handles_per_second", "How fast a finding gains handles; 0 unless it is growing.",
                tags, finding.growth.count_per_second);
    metrics.Add("finding_bytes_per_second", "How fast a finding gains bytes; 0 unless it is growing.", tags,
                finding.growth.bytes_per_second);
  }
}

void AddProcessMetrics(Metrics& metrics, const Process& process, const std::string& who) {
  metrics.Add("running", "1 while the process runs.", who, process.state == State::kRunning);
  metrics.Add("complete", "0 if calls were missed.", who,
              process.gaps.empty() && !process.cuda_failed_to_start);
  metrics.Add("growing", "1 if the process takes more and more, at a site or elsewhere.", who,
              process.diagnosis.IsGrowth());
  metrics.Add("start_time_seconds", "The Unix time of the first CUDA call.", who,
              process.start_unix_us / 1'000'000);
  constexpr char kTracked[] = "Live device memory, or pinned and registered host memory.";
  metrics.Add("tracked_bytes", kTracked, who + Tag("where", "device"), process.device_bytes);
  metrics.Add("tracked_bytes", kTracked, who + Tag("where", "host"), process.host_bytes);
  if (process.heap.sampled())
    metrics.Add("heap_estimate_bytes", "The live host heap, estimated from samples.", who,
                process.heap.bytes);
  for (const Site& site : process.sites)
    metrics.Add("handles", "Handles by kind and status, without those that others own.", who + TagsOf(site),
                site.totals.count);
  for (const MemoryBreakdown& memory : process.memory) {
    const std::string tags = who + WhereTags(memory.device);
    if (memory.measured)
      metrics.Add("memory_bytes", "The process's memory, according to NVML or the kernel.", tags,
                  memory.bytes);
    if (const Component* component = memory.Find(Component::kUnexplained))
      metrics.Add("unexplained_bytes", "The part of that memory that nothing tracked explains.", tags,
                  component->bytes);
  }
  for (const Cause& cause : process.diagnosis.causes) {
    if (!cause.forecast) continue;
    const int device = cause.device < 0 ? cause.forecast->device : cause.device;
    metrics.Add("runs_out_seconds", "The time until a limit is reached at the present rate.",
                who + Tag("cause", Cause::kNames[cause.type]) +
                    Tag("limit", Forecast::kNames[cause.forecast->limit]) +
                    Tag("device", device < 0 ? "" : std::to_string(device)),
                cause.forecast->seconds);
  }
  constexpr char kErrors[] = "Misused releases and failed creates.";
  for (const char* type : format::kErrorNames)
    metrics.Add("errors_total", kErrors, who + Tag("type", type), 0);
  for (const Error& error : process.errors)
    metrics.Add("errors_total", kErrors, who + Tag("type", error.type_name), error.count);
}

}  // namespace

void RenderPrometheus(const MergedReport& merged, const RenderOptions& options, std::ostream& out) {
  const Report& report = merged.report;
  Metrics metrics;
  metrics.Add("processes", "The processes in this report.", "", report.processes.size());
  metrics.Add("unreadable_ledgers", "Ledgers that could not be read.", "", report.unreadable.size());
  std::map<std::string, int> seen;
  for (const Process& process : report.processes) {
    std::string who = Tag("program", ProgramOf(process)) + Tag("host", process.host) +
                      Tag("pid", std::to_string(process.pid));
    if (process.rank_info.rank) who += Tag("rank", std::to_string(*process.rank_info.rank));
    if (const int repeat = ++seen[who]; repeat > 1) who += Tag("repeat", std::to_string(repeat));
    AddProcessMetrics(metrics, process, who);
    AddFindingMetrics(metrics, process, who, options.top.value_or(kFindingsExported));
  }
  metrics.Write(out);
}

}  // namespace cudaledger::analyzer
