// Leaves out of each hash what may differ between runs or builds.
#include "analyzer/attribution/stack_hashes.h"

#include <utility>

#include "analyzer/frameworks/python_files.h"
#include "analyzer/symbols/names.h"
#include "format/checksum.h"

namespace cudaledger::analyzer {
namespace {

// With its last slash, or empty.
std::string_view ScriptFolder(const AttributedStack& stack) {
  for (size_t i = stack.frames.size(); i-- > 0;) {
    const Frame& frame = *stack.frames[i];
    if (IsPython(frame) && frame.IsUserCode())
      return std::string_view(frame.file).substr(0, frame.file.rfind('/') + 1);
  }
  return {};
}

uint64_t MixName(uint64_t hash, std::string_view function, std::string_view file) {
  // A cell gets a new name with each edit.
  return format::MixText(format::MixText(hash, BareName(function)),
                         CellOf(file).empty() ? FileName(file) : "cell");
}

}  // namespace

LineKey AddressKeyOf(const Frame& frame) {
  return LineKey{format::Mix(format::MixText(1, frame.module->path), frame.offset)};
}

LineKey LineKeyOf(const AttributedStack& stack) {
  const Frame* frame = stack.Blamed();
  if (frame != nullptr && frame->line != 0)
    return LineKey{format::Mix(format::MixText(0, frame->file), static_cast<uint64_t>(frame->line))};
  // Without a name it may be a frame of the runtime, which every caller shares.
  return frame != nullptr && !frame->function.empty() ? AddressKeyOf(*frame)
                                                      : LineKey{uint64_t{IdOf(stack, "")}};
}

SiteHash IdOf(const AttributedStack& stack, std::string_view kind) {
  // The runtime's first call takes another path than its later ones, which makes no new site.
  uint64_t hash = format::MixText(format::MixText(0, kind), stack.hooked_api);
  const std::string_view script_folder = ScriptFolder(stack);
  // Neighbouring frames are often of one file.
  std::optional<std::string_view> file;
  std::string stable_name;
  for (const Frame* frame : std::span(stack.frames).subspan(stack.runtime_frames)) {
    if (IsPython(*frame)) {
      if (std::exchange(file, frame->file) != frame->file)
        stable_name = StableName(frame->file, script_folder);
      hash = format::MixText(format::MixText(hash, stable_name), frame->function);
      hash = format::Mix(hash, static_cast<uint64_t>(frame->line));
    } else if (!frame->inlined) {
      // Generated code is somewhere else in each run.
      hash = format::Mix(format::Mix(hash, frame->module->build_hash),
                         frame->module->path.empty() ? 0 : frame->offset);
    }
  }
  return SiteHash{hash};
}

uint64_t MixFunction(uint64_t hash, std::string_view function, std::string_view file) {
  const std::string_view stem = InitializerStem(function);
  return MixName(hash, stem.empty() ? function : stem, file);
}

Fingerprint FingerprintOf(const AttributedStack& stack, std::string_view kind,
                          std::span<const std::string> old_names) {
  uint64_t hash = format::MixText(0, kind);
  // Not from the blamed frame, which depends on the rest of the run.
  for (const Frame* frame : std::span(stack.frames).subspan(stack.own_frame)) {
    const bool blamed_package = IsPython(*frame) && frame == stack.frames[stack.own_frame];
    if (!blamed_package && frame->category == FrameCategory::kTestRunner) break;
    if ((!frame->IsUserCode() && !blamed_package) || frame->function.empty()) continue;
    if (old_names.empty() || InitializerStem(frame->function).empty()) {
      hash = MixFunction(hash, frame->function, frame->file);
    } else {
      hash = MixName(hash, old_names.front(), frame->file);
      old_names = old_names.subspan(1);
    }
  }
  return Fingerprint{hash};
}

}  // namespace cudaledger::analyzer
