// The sample ledger, and files in memory.
#include "tests/unit/sample_ledger.h"

#include <sys/mman.h>
#include <unistd.h>

#include <sstream>

#include "analyzer/findings/analysis.h"
#include "analyzer/read/reader.h"
#include "tests/unit/sample_history.h"

namespace cudaledger {

LedgerBuilder::LedgerBuilder() {
  ledger.header.identity.pid = 42;
  ledger.header.status.ending.Set(static_cast<uint64_t>(format::ExitKind::kExit));
  ledger.state = State::kExited;
}

format::StackId LedgerBuilder::Stack(const std::vector<std::pair<std::string, uint64_t>>& frames) {
  format::StackId stack = 0;
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    const uint32_t module = ledger.modules.Add({0, ledger.AddString("/nowhere/" + frame->first), 0, 0, 0, 0});
    stack = ledger.frames.Add({0, stack, module, 0, frame->second});
  }
  return stack;
}

format::StackId LedgerBuilder::NamedStack(const std::vector<std::string>& frames) {
  format::StackId stack = 0;
  for (auto each = frames.rbegin(); each != frames.rend(); ++each) {
    const std::string text =
        each->starts_with('@') ? "/nowhere/lib/python3.12/site-packages" + each->substr(1) : *each;
    const size_t colon = text.find(':');
    const format::StringId file = ledger.AddString(text.substr(0, colon));
    format::Frame frame =
        colon == std::string::npos
            ? format::Frame{0, 0, ledger.modules.Add({0, file, 0, 0, 0, 0}), 0, 1}
            : format::PythonLocation{file, ledger.AddString(text.substr(colon + 1)), 7}.AsFrame();
    frame.caller = stack;
    stack = ledger.frames.Add(frame);
  }
  return stack;
}

format::SiteId LedgerBuilder::Site(std::string_view kind, format::StackId stack, int16_t device) {
  return ledger.sites.Add(
      {0, stack, ledger.AddString(kind), ledger.AddString("cuMake"), 0, device, {}, 0, {}});
}

void LedgerBuilder::Handle(format::Handle handle) {
  ledger.sites.slots[handle.site].counters.created.Add(1);
  ledger.handles.Add(handle);
}

Ledger SampleLedger(double seconds) {
  LedgerBuilder builder;
  Ledger& ledger = builder.ledger;
  ledger.AddFact(format::kMetadataCommand, std::string_view("./app\0--flag\0", 13));
  const format::SiteId context = builder.Site("context", builder.Stack({{"app", 0x10}}));
  const format::SiteId plan = builder.Site("cufft_plan", builder.Stack({{"app", 0x20}, {"app", 0x90}}));
  const format::SiteId inner =
      builder.Site("device_memory", builder.Stack({{"libcufft.so.12", 0x30}, {"app", 0x20}}));
  const format::SiteId buffer = builder.Site("device_memory", builder.Stack({{"app", 0x40}}));
  ledger.sites.slots[inner].flags = format::Site::kOwned;
  ledger.sites.slots[buffer].counters.reclaimed.Add(2);
  ledger.contexts.Add(
      {0, 1, 0xC000, 5, 500 << 20, 80 << 20, context, 0, 0, format::CostSource::kProcess, {}});
  ledger.threads.Add({0, 7, 0});
  builder.Handle({0, context, 0xC000, 0, 5, 7, 1, 0, 1});
  builder.Handle({0, plan, 1, 0, 6, 7, 1, 0, 2});
  builder.Handle({0, inner, 0x1000, 4096, 6, 7, 1, 2, 0});
  for (uint64_t i = 0; i < 5; ++i) builder.Handle({0, buffer, 0x2000 + i * 512, 100, 7, 8, 1, 0, 0});

  format::Error error{0, ledger.AddString("double_release"), buffer, 1, buffer, 1, 0x9000, 0, 8, {}};
  error.counters.count.Set(3);
  ledger.errors.Add(error);
  error.type = ledger.AddString("failed_create");
  error.related_site = error.first_release = 0;
  ledger.holders.Add({0, ledger.errors.Add(error), 1, {{inner, 1, 4096}}, {{buffer, 5, 500}}});

  format::Label label{0, 4, 0x2000, 7, 0, 0, {}};
  label.name.Assign("weights");
  ledger.labels.Add(label);
  format::Checkpoint checkpoint{0, 1, 6, {}};
  checkpoint.name.Assign("warm");
  ledger.checkpoints.Add(checkpoint);
  ledger.reclaims.Add({0, buffer, {}});

  HistoryScript script;
  script.sites[context] = [](double) { return Held{1, 0}; };
  script.sites[buffer] = [](double now) { return now < 0.07 ? Held{2, 200} : Held{5, 500}; };
  script.gauges[{format::Quantity::kDeviceProcess, 0}] = [](double) { return 502 << 20; };
  PlayHistory(ledger, seconds, script);
  ledger.history.neighbours.Add({0, 1, 0, {{77, 0, 1 << 20, 2 << 20, "other"}}});
  ledger.history.peaks.Add({0, 1, 7, 4596, {{inner, 1, 4096}, {buffer, 5, 500}}});
  return ledger;
}

absl::StatusOr<Ledger> ReadBytes(std::string_view bytes) {
  const File file(memfd_create("ledger", 0));
  if (write(file.fd(), bytes.data(), bytes.size()) != static_cast<ssize_t>(bytes.size()))
    return FileError("memfd");
  return ReadLedger(file, "sample.ledger");
}

std::string Rendered(const Ledger& ledger, decltype(Format::render) render, const RenderOptions& options) {
  AnalysisOptions wanted;
  wanted.keep_handles = options.list;
  Analysis analysis(std::move(wanted));
  analysis.Add(ledger);
  std::ostringstream out;
  render(analysis.report(), options, out);
  return out.str();
}

}  // namespace cudaledger
