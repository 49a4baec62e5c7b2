// The histories as counters in Chrome's trace event format, which Perfetto reads too.
#include <fmt/core.h>
#include <fmt/format.h>

#include <utility>

#include "analyzer/render/diagnosis_phrases.h"
#include "analyzer/render/export/export.h"
#include "analyzer/render/finding_phrases.h"
#include "analyzer/render/growth_phrases.h"
#include "analyzer/render/json/values.h"
#include "analyzer/render/phrases.h"
#include "analyzer/render/process_phrases.h"

namespace cudaledger::analyzer {
namespace {

using json::Json;

constexpr size_t kFindingsTraced = 10;

// One process's events. Its `pid` is the trace's, since hosts and containers repeat the real ones.
// Times are Unix times: Chrome overlooks an event at 0.
class Timeline {
 public:
  Timeline(std::ostream& out, const Process& process, uint32_t pid)
      : out_(out), process_(process), pid_(pid) {}

  void Write(const RenderOptions& options) {
    const std::string title = fmt::format("{} ({})", CommandOf(process_, options), WhoIs(process_));
    out_ << json::Dump(Event("M", "process_name", 0, {{"name", Printable(title)}}));
    Add(Event("M", "thread_name", 0, {{"name", "cudaledger"}}));
    Json run =
        Event("X", "It " + DescribeEnding(process_), 0, {{"conclusion", Printable(Conclusion(process_))}});
    run["dur"] = process_.duration_us;
    Add(run);

    for (const MemoryBreakdown& memory : process_.memory) {
      const std::string where = memory.device < 0 ? "host" : fmt::format("device {}", memory.device);
      if (memory.measured) Counter(where + " measured", "bytes", memory.total.mean);
      for (const Component& component : memory.components)
        Counter(fmt::format("{} {}", where, Component::kNames[component.type]), "bytes",
                component.series.mean);
    }
    for (const auto& [kind, series] : process_.handles) Counter(kind, "handles", series.mean);
    for (size_t rank = 0; rank < std::min(process_.findings.size(), options.top.value_or(kFindingsTraced));
         ++rank) {
      const Finding& finding = process_.findings[rank];
      const std::string name = fmt::format("#{} {}", rank + 1, OneLine(process_.MainSite(finding).stack));
      const std::span<const float> series = SeriesOf(finding);
      Counter(name, series.data() == finding.bytes.data() ? "bytes" : "handles", series);
    }

    for (const TrackingGap& gap : process_.gaps) Instant("INCOMPLETE: " + gap.cause, 0, Json::object());
    for (const Checkpoint& checkpoint : process_.checkpoints)
      Instant(checkpoint.name, checkpoint.time_us, {{"type", "checkpoint"}});
    for (const Error& error : process_.errors) {
      Instant(ErrorLabel(error), error.time_us,
              {{"type", Printable(error.type_name)},
               {"what", Printable(Headline(error))},
               {"where", Printable(OneLine(error.stack))}});
    }
  }

 private:
  Json Event(const char* phase, std::string_view name, uint64_t time_us, Json arguments) const {
    return {{"ph", phase},
            {"name", Printable(name)},
            {"cat", "cudaledger"},
            {"pid", pid_},
            {"tid", pid_},
            {"ts", process_.start_unix_us + time_us},
            {"args", std::move(arguments)}};
  }
  void Add(const Json& event) { out_ << ",\n" << json::Dump(event); }

  void Instant(std::string_view name, uint64_t time_us, Json arguments) {
    Json event = Event("I", name, time_us, std::move(arguments));
    event["s"] = "t";
    Add(event);
  }

  // A counter keeps its value until its next event.
  void Counter(const std::string& name, const char* unit, std::span<const float> values) {
    for (size_t bucket = 0; bucket < values.size(); ++bucket) {
      const bool repeats = bucket != 0 && bucket + 1 != values.size() && values[bucket] == values[bucket - 1];
      const Json value = json::Whole(values[bucket]);
      if (!repeats && !value.is_null()) Add(Event("C", name, bucket * process_.bucket_us, {{unit, value}}));
    }
  }

  std::ostream& out_;
  const Process& process_;
  const uint32_t pid_;
};

}  // namespace

void RenderTrace(const MergedReport& merged, const RenderOptions& options, std::ostream& out) {
  std::set<uint32_t> pids{0};
  out << "{\"traceEvents\":[";
  for (const char* separator = "\n"; const Process& process : merged.report.processes) {
    const uint32_t pid = pids.contains(process.pid) ? *pids.rbegin() + 1 : process.pid;
    pids.insert(pid);
    Timeline(out << std::exchange(separator, ",\n"), process, pid).Write(options);
  }
  out << "],\n\"otherData\":" << json::Dump({{"summary", Printable(VerdictWords(merged))}}) << "}\n";
}

}  // namespace cudaledger::analyzer
