// Finds the runtime's and the library's part of a stack, and the line to blame.
#include "analyzer/attribution/stack_reader.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "analyzer/attribution/frame_category.h"
#include "analyzer/attribution/library_calls.h"
#include "analyzer/attribution/owning_library.h"
#include "analyzer/attribution/stack_hashes.h"
#include "analyzer/frameworks/frameworks.h"
#include "analyzer/symbols/source_cache.h"
#include "config/settings.h"

namespace cudaledger::analyzer {
namespace {

bool HasRuntimeName(std::string_view function) {
  if (function.starts_with("__")) function.remove_prefix(2);
  return function.starts_with("cuda") && function.size() > 4 &&
         absl::ascii_isupper(static_cast<unsigned char>(function[4]));
}

// cudaMallocAsync_ptsz and cudaMalloc<float>(...) are cudaMallocAsync and cudaMalloc.
std::string_view PlainName(std::string_view function) {
  function = function.substr(0, function.find_first_of("<("));
  for (const std::string_view suffix : {"_ptsz", "_ptds", "_v2", "_v3"}) {
    if (function.ends_with(suffix)) function.remove_suffix(suffix.size());
  }
  return function;
}

// The static runtime's frames are in the program itself. They end at the first plain function named like
// the runtime's, which is its entry point: any further one, such as cudaAllocMapped, is the user's.
void FindRuntime(AttributedStack& stack, format::LookupMethod lookup) {
  const auto& frames = stack.frames;
  stack.through_runtime = lookup == format::LookupMethod::kRuntime;
  if (frames.empty() || (frames[0]->category != FrameCategory::kCudaRuntime && !stack.through_runtime))
    return;
  stack.through_runtime = true;
  bool entered = false;
  for (size_t i = 0; i < frames.size(); ++i) {
    const Frame& frame = *frames[i];
    if (IsPython(frame)) break;
    const bool in_runtime = frame.category == FrameCategory::kCudaRuntime;
    const bool plain =
        frame.function.find_first_of("<(") == std::string::npos && frame.module == frames[0]->module;
    const bool entry = HasRuntimeName(frame.function) && (in_runtime || (!entered && plain));
    if (entry) {
      entered = true;
      if (!frame.function.starts_with("__")) stack.api = PlainName(frame.function);
    }
    if (entry || in_runtime) {
      stack.runtime_frames = i + 1;
    } else if (entered || (frame.category != FrameCategory::kSystem &&
                           (frame.module != frames[0]->module || frame.line != 0))) {
      break;
    }
  }
}

void FindCallingLibrary(AttributedStack& stack) {
  for (size_t i = stack.runtime_frames; i < stack.frames.size(); ++i) {
    const Frame& frame = *stack.frames[i];
    const Library* library = IsPython(frame) ? nullptr : FindOwningLibrary(frame.module->name());
    if (library == nullptr && (stack.library == nullptr || frame.category != FrameCategory::kSystem)) break;
    if (library == nullptr) continue;
    stack.library = library;
    stack.library_entry = PlainName(frame.function);
  }
  if (!stack.library_entry.empty()) stack.api = stack.library_entry;
  if (!ReleaseOfHandedOut(stack.hooked_api).empty()) stack.api = stack.hooked_api;
  stack.release = ReleaseOfHandedOut(stack.api);
}

// Many of conda's libraries keep their lines, under the folder that its compilers write into them.
bool IsFromConda(const Frame& frame) {
  return !frame.module->is_program && frame.file.starts_with("/usr/local/src/conda/");
}

// The user's own line if there is one: a library without debug info is taken for someone else's.
size_t FindOwnFrame(const AttributedStack& stack, std::span<const std::string> mine) {
  size_t fallback = stack.frames.size();
  for (size_t i = stack.runtime_frames; i < stack.frames.size(); ++i) {
    const Frame& frame = *stack.frames[i];
    // Behind a library's frames, the static runtime's entry point is not among `runtime_frames`.
    if (!frame.IsUserCode() ||
        (stack.library != nullptr && frame.line == 0 && HasRuntimeName(frame.function)))
      continue;
    if ((IsPython(frame) ? frame.line != 0 : !frame.file.empty()) &&
        (!IsFromConda(frame) || IsMine(frame, mine)))
      return i;
    fallback = std::min(fallback, i);
    if (frame.module->is_program) break;
  }
  // A Python program that is installed is all packages: its own is the first that is no foundation.
  for (const bool any : {false, true}) {
    const auto found = std::ranges::find_if(stack.frames, [&](const Frame* frame) {
      return IsPython(*frame) && (any || !IsFoundation(frame->category_name));
    });
    if (found != stack.frames.end()) return static_cast<size_t>(found - stack.frames.begin());
  }
  if (fallback < stack.frames.size()) return fallback;
  // On a library's own thread nothing is the user's. Its function still says more than `operator new` does.
  for (size_t i = stack.runtime_frames; i < stack.frames.size(); ++i) {
    if (stack.frames[i]->category != FrameCategory::kSystem) return i;
  }
  return stack.frames.empty() ? 0 : std::min(stack.runtime_frames, stack.frames.size() - 1);
}

// `own_frame` if that is no script's line that called a package, or if the package called the script first.
size_t FindPackageFrame(const AttributedStack& stack) {
  const auto& frames = stack.frames;
  const size_t own = stack.own_frame;
  if (own >= frames.size() || !IsPython(*frames[own]) || !frames[own]->IsUserCode()) return own;
  size_t found = own;
  for (size_t i = own; i-- > 0;) {
    const Frame& frame = *frames[i];
    if (!IsPython(frame) || frame.IsUserCode() || frame.category == FrameCategory::kPython) continue;
    if (found == own || frame.category_name == frames[found]->category_name) found = i;
  }
  const std::string_view package = frames[found]->category_name;
  const auto is_in_package = [&](const Frame* frame) { return frame->category_name == package; };
  return IsKnownFramework(package) || std::ranges::any_of(std::span(frames).subspan(own), is_in_package)
             ? own
             : found;
}

// `cell` has its number on a line before its own lines.
void NameCell(std::string_view cell, Frame& frame) {
  constexpr size_t kMaxShown = 200;
  for (int number = 0;
       const absl::string_view line : absl::StrSplit(absl::string_view(cell.data(), cell.size()), '\n')) {
    const std::string text(absl::StripAsciiWhitespace(line).substr(0, kMaxShown));
    if (number == 0) frame.cell = fmt::format("cell In[{}]", text);
    if (number != 0 && number == frame.line) frame.cell_source = text;
    if (number++ == frame.line) break;
  }
}

}  // namespace

std::string CallAndPlace(const AttributedStack& stack) {
  std::string text = stack.api;
  if (const Frame* frame = stack.Blamed()) {
    text += fmt::format(" in {}", frame->function.empty() ? frame->module->title() : frame->function);
    if (frame->line != 0) text += fmt::format(" ({}:{})", FileName(frame->file), frame->line);
  }
  return text;
}

bool IsImport(const Frame& frame) {
  return frame.function == "_find_and_load" && IsPython(frame) && frame.category == FrameCategory::kPython;
}

bool IsInsideImport(const AttributedStack& stack) {
  return std::ranges::any_of(std::span(stack.frames).first(stack.own_frame),
                             [](const Frame* frame) { return IsImport(*frame); });
}

StackReader::StackReader(const Ledger& ledger, Symbolizer& symbolizer, std::span<const std::string> mine)
    : ledger_(ledger),
      mine_(mine),
      binaries_(std::max<size_t>(ledger.modules.slots.size(), 1), &symbolizer.Find({})),
      sources_(std::make_shared<SourceCache>(ledger.header.identity.start_unix_us)) {
  ledger.modules.ForEach([&](uint32_t number, const format::Module& module) {
    Binary& binary = symbolizer.Find(IdentityOf(ledger, module));
    binary.is_program |= (module.flags & format::Module::kProgram) != 0;
    binaries_[number] = (module.flags & format::Module::kPreload) != 0 ? nullptr : &binary;
  });
  // A cell that was run again has its latest number.
  for (const std::string_view cell : ledger.MetadataOf(format::kMetadataCell)) {
    if (const size_t end = cell.find('\n'); end != std::string_view::npos)
      cells_[cell.substr(0, end)] = cell.substr(end + 1);
  }
  sole_package_ = SolePackageOf(ledger, *this);
  // That is a guess at which Python code is the user's, and --mine has the answer. Every frame was just read.
  if (std::ranges::any_of(*python_frames_, [&](const auto& known) { return IsMine(known.second, mine_); }))
    sole_package_.clear();
}

const Frame& StackReader::PythonFrame(const format::Frame& record) const {
  const auto [known, fresh] =
      python_frames_->try_emplace({record.offset, record.flags & ~format::Frame::kCallersCut});
  Frame& frame = known->second;
  if (!fresh) return frame;
  // A ledger could otherwise make each of its frames take as much memory as its longest string.
  constexpr size_t kMaxName = 256;
  constexpr size_t kMaxPath = 1024;
  const auto place = format::PythonLocation::Of(record);
  const std::string_view file = ledger_.String(place.file);
  frame.function = ledger_.String(place.function).substr(0, kMaxName);
  if (frame.function.empty()) frame.function = "<unnamed>";
  frame.file = file.substr(file.size() - std::min(file.size(), kMaxPath));
  frame.line = static_cast<int>(place.line);
  frame.module = binaries_.front();
  Categorize(frame, mine_);
  if (const auto cell = cells_.find(file); cell != cells_.end()) NameCell(cell->second, frame);
  return frame;
}

std::vector<CallAmount> StackReader::Read(std::span<const format::TopSites::Entry> entries) const {
  std::vector<CallAmount> calls;
  for (const format::TopSites::Entry& entry : entries) {
    if (const format::Site* site = ledger_.sites.Find(entry.site))
      AddCallAmount(calls, {Read(*site), {&ledger_.KindOf(*site), entry.count, entry.bytes}});
  }
  return calls;
}

AttributedStack StackReader::Read(format::StackId stack_id, std::string_view hooked_api,
                                  format::LookupMethod lookup) const {
  AttributedStack stack;
  stack.api = stack.hooked_api = hooked_api;
  stack.sources = sources_;
  const format::Frame* record = ledger_.frames.Find(stack_id);
  for (size_t depth = 0; record != nullptr && depth < kMaxFrames;
       ++depth, record = ledger_.frames.Find(record->caller)) {
    if (record->IsPython()) {
      stack.frames.push_back(&PythonFrame(*record));
      if (stack.python_frames == nullptr) stack.python_frames = python_frames_;
    } else if (Binary* binary = BinaryOf(*record)) {
      for (Frame& frame : binary->FramesAt(record->offset)) {
        Categorize(frame, mine_);
        stack.frames.push_back(&frame);
      }
    }
    // Saved symbols are untrusted, and may give each address hundreds of inlined frames.
    const bool too_many = stack.frames.size() >= 4 * kMaxFrames;
    if (!stack.cut && (too_many || (record->flags & format::Frame::kCallersCut) != 0)) {
      stack.cut = true;
      stack.cut_after = stack.frames.size();
    }
    if (too_many) break;
  }
  if (!stack.frames.empty() && stack.frames[0]->function.starts_with("operator new"))
    stack.api = "operator new";
  FindRuntime(stack, lookup);
  FindCallingLibrary(stack);
  stack.blame = stack.own_frame = FindOwnFrame(stack, mine_);
  stack.unknown_library = UnknownLibraryOf(stack, mine_);
  stack.package_frame = FindPackageFrame(stack);
  if (stack.package_frame != stack.own_frame &&
      stack.frames[stack.package_frame]->category_name == sole_package_)
    stack.blame = stack.package_frame;
  stack.line_key = LineKeyOf(stack);
  stack.frames.shrink_to_fit();
  return stack;
}

}  // namespace cudaledger::analyzer
