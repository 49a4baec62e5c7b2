// One pass over the ledger's tree of frames. It needs no symbols.
#include "analyzer/attribution/stack_reader.h"
#include "analyzer/frameworks/python_files.h"

namespace cudaledger::analyzer {
namespace {

// What follows the innermost Python line of the user's, on the way to a frame.
struct ScriptCall {
  bool from_script = false;
  bool importing = false;
  std::string_view package;
};

}  // namespace

std::string SolePackageOf(const Ledger& ledger, const StackReader& stacks) {
  std::vector<ScriptCall> calls(std::max<size_t>(ledger.frames.slots.size(), 1));
  std::map<const Binary*, std::string_view> packages;
  ledger.frames.ForEach([&](uint32_t number, const format::Frame& record) {
    ScriptCall& call = calls[number] = calls[record.caller];
    const bool open = call.from_script && call.package.empty();
    std::string_view package;
    if (record.IsPython()) {
      const Frame& frame = stacks.PythonFrame(record);
      if (frame.category != FrameCategory::kPython) package = frame.category_name;
      if (frame.IsUserCode()) call = {true, false, {}};
      call.importing |= open && IsImport(frame);
    } else if (const Binary* binary = stacks.BinaryOf(record); open && binary != nullptr) {
      const auto [known, fresh] = packages.try_emplace(binary);
      if (fresh) known->second = ThirdPartyPackageOf(binary->path);
      package = known->second;
    }
    if (open) call.package = package;
  });
  std::set<std::string_view> called;
  ledger.sites.ForEach([&](uint32_t, const format::Site& site) {
    // Every package takes host memory, and a framework may call CUDA when it is merely imported.
    if (site.stack >= calls.size() || ledger.KindOf(site).Is(kSampled)) return;
    const ScriptCall& call = calls[site.stack];
    if (!call.package.empty() && !(call.importing && IsKnownFramework(call.package)))
      called.insert(call.package);
  });
  return called.size() == 1 && !IsKnownFramework(*called.begin()) ? std::string(*called.begin()) : "";
}

}  // namespace cudaledger::analyzer
