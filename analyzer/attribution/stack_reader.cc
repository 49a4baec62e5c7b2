// Finds the runtime's and the library's part of a stack, the line to blame, and the stack's lasting names.
#include "analyzer/attribution/stack_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "absl/strings/ascii.h"
#include "analyzer/attribution/sole_package.h"
#include "analyzer/symbols/names.h"
#include "catalog/libraries.h"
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
void FindRuntime(Origin& origin, format::LookupMethod lookup) {
  const auto& frames = origin.frames;
  origin.through_runtime = lookup == format::LookupMethod::kRuntime;
  if (frames.empty() || (FoldedAs(*frames[0]) != kRuntimeFold && !origin.through_runtime)) return;
  origin.through_runtime = true;
  bool entered = false;
  for (size_t i = 0; i < frames.size(); ++i) {
    const Frame& frame = *frames[i];
    if (IsPython(frame)) break;
    const std::string_view fold = FoldedAs(frame);
    const bool plain =
        frame.function.find_first_of("<(") == std::string::npos && frame.binary == frames[0]->binary;
    const bool entry = HasRuntimeName(frame.function) && (fold == kRuntimeFold || (!entered && plain));
    if (entry) {
      entered = true;
      if (!frame.function.starts_with("__")) origin.api = PlainName(frame.function);
    }
    if (entry || fold == kRuntimeFold) {
      origin.runtime_frames = i + 1;
    } else if (entered || (fold != kSystemFold && (frame.binary != frames[0]->binary || frame.line != 0))) {
      break;
    }
  }
}

void FindCallingLibrary(Origin& origin) {
  for (size_t i = origin.runtime_frames; i < origin.frames.size(); ++i) {
    const Frame& frame = *origin.frames[i];
    const Library* library = FindOwningLibrary(frame.binary->name());
    if (library == nullptr && (origin.library.empty() || FoldedAs(frame) != kSystemFold)) break;
    if (library == nullptr) continue;
    origin.library = library->title;
    origin.library_entry = PlainName(frame.function);
  }
  if (!origin.library_entry.empty()) origin.api = origin.library_entry;
}

// Many of conda's libraries keep their lines, under the folder that its compilers write into them.
bool IsFromConda(const Frame& frame) {
  return !frame.binary->is_program && frame.file.starts_with("/usr/local/src/conda/");
}

// The user's own line if there is one: a library without debug info is taken for someone else's.
size_t FindOwnFrame(const Origin& origin, std::span<const std::string> mine) {
  size_t fallback = origin.frames.size();
  for (size_t i = origin.runtime_frames; i < origin.frames.size(); ++i) {
    const Frame& frame = *origin.frames[i];
    // Behind a library's frames, the static runtime's entry point is not among `runtime_frames`.
    if (!FoldedAs(frame).empty() ||
        (!origin.library.empty() && frame.line == 0 && HasRuntimeName(frame.function)))
      continue;
    if ((IsPython(frame) ? frame.line != 0 : !frame.file.empty()) &&
        (!IsFromConda(frame) || IsMine(frame, mine)))
      return i;
    fallback = std::min(fallback, i);
    if (frame.binary->is_program) break;
  }
  // A Python program that is installed is all packages: its own is the first that is no foundation.
  for (const bool any : {false, true}) {
    const auto found = std::ranges::find_if(origin.frames, [&](const Frame* frame) {
      return IsPython(*frame) && (any || !IsFoundation(FoldedAs(*frame)));
    });
    if (found != origin.frames.end()) return static_cast<size_t>(found - origin.frames.begin());
  }
  if (fallback < origin.frames.size()) return fallback;
  // On a library's own thread nothing is the user's. Its function still says more than `operator new` does.
  for (size_t i = origin.runtime_frames; i < origin.frames.size(); ++i) {
    if (FoldedAs(*origin.frames[i]) != kSystemFold) return i;
  }
  return origin.frames.empty() ? 0 : std::min(origin.runtime_frames, origin.frames.size() - 1);
}

// `own_frame` if that is no script's line that called a package, or if the package called the script first.
size_t FindPackageFrame(const Origin& origin) {
  const auto& frames = origin.frames;
  const size_t own = origin.own_frame;
  if (own >= frames.size() || !IsPython(*frames[own]) || !FoldedAs(*frames[own]).empty()) return own;
  size_t found = own;
  for (size_t i = own; i-- > 0;) {
    const std::string_view package = FoldedAs(*frames[i]);
    if (!IsPython(*frames[i]) || package.empty() || package == kPythonItself) continue;
    if (found == own || package == FoldedAs(*frames[found])) found = i;
  }
  const std::string_view package = FoldedAs(*frames[found]);
  const auto is_in_package = [&](const Frame* frame) { return FoldedAs(*frame) == package; };
  return IsKnownFramework(package) || std::ranges::any_of(std::span(frames).subspan(own), is_in_package)
             ? own
             : found;
}

// Who started pytest is no part of a test.
bool StartsTest(const Frame& frame) { return FoldedAs(frame) == "pluggy"; }

// With its last slash, or empty.
std::string_view ScriptFolder(const Origin& origin) {
  for (size_t i = origin.frames.size(); i-- > 0;) {
    const Frame& frame = *origin.frames[i];
    if (IsPython(frame) && FoldedAs(frame).empty())
      return std::string_view(frame.file).substr(0, frame.file.rfind('/') + 1);
  }
  return {};
}

uint64_t MixName(uint64_t hash, std::string_view function, std::string_view file) {
  // A cell gets a new name with each edit.
  return format::MixText(format::MixText(hash, BareName(function)),
                         CellOf(file).empty() ? FileName(file) : "cell");
}

// It runs all of a file's initializers, and its line is the file's last.
constexpr std::string_view kFileInitializer = "_GLOBAL__sub_I_";

}  // namespace

std::string_view InitializerStem(std::string_view function) {
  constexpr std::string_view kVariableInitializer = "__cxx_global_var_init";
  for (const std::string_view stem : {kFileInitializer, kVariableInitializer}) {
    if (function.starts_with(stem)) return stem;
  }
  return {};
}

std::string CallAndPlace(const Origin& origin) {
  std::string text = origin.api;
  if (const Frame* frame = origin.Blamed()) {
    text += fmt::format(" in {}", frame->function.empty() ? frame->binary->title() : frame->function);
    if (frame->line != 0) text += fmt::format(" ({}:{})", FileName(frame->file), frame->line);
  }
  return text;
}

std::vector<size_t> CallPath(const Origin& origin) {
  const Frame* blamed = origin.Blamed();
  if (blamed == nullptr) return {};
  std::vector<size_t> path{origin.blame};
  for (size_t i = origin.blame + 1; i < origin.frames.size() && !StartsTest(*origin.frames[i]); ++i) {
    const Frame& frame = *origin.frames[i];
    if (InitializerStem(frame.function) == kFileInitializer) continue;
    const bool in_blamed_package =
        IsPython(*blamed) && IsPython(frame) && FoldedAs(frame) == FoldedAs(*blamed);
    if (FoldedAs(frame).empty() || in_blamed_package) path.push_back(i);
  }
  return path;
}

bool IsImport(const Frame& frame) {
  return frame.function == "_find_and_load" && IsPython(frame) && FoldedAs(frame) == kPythonItself;
}

bool IsInsideImport(const Origin& origin) {
  return std::ranges::any_of(std::span(origin.frames).first(origin.own_frame),
                             [](const Frame* frame) { return IsImport(*frame); });
}

bool IsOnLibraryThread(const Origin& origin) {
  const Frame* blamed = origin.Blamed();
  if (blamed == nullptr || origin.cut || FoldedAs(*blamed) == kSystemFold) return false;
  return FoldedAs(*origin.frames.back()) == kSystemFold &&
         std::ranges::none_of(origin.frames, [](const Frame* frame) {
           const std::string_view fold = FoldedAs(*frame);
           return fold.empty() || fold == kPythonItself || IsPython(*frame) || frame->binary->is_program;
         });
}

std::string BlameKey(const Origin& origin) {
  const Frame* frame = origin.Blamed();
  if (frame != nullptr && frame->line != 0) return fmt::format("{}:{}", frame->file, frame->line);
  if (frame != nullptr && !frame->function.empty())
    return fmt::format("{}+{}", frame->binary->path(), frame->offset);
  // Without a name it may be a frame of the runtime, which every caller shares.
  return fmt::format("#{}", IdOf(origin, ""));
}

uint64_t IdOf(const Origin& origin, std::string_view kind) {
  // The runtime's first call takes another path than its later ones, which makes no new site.
  uint64_t hash = format::MixText(format::MixText(0, kind), origin.hooked_api);
  const std::string_view script_folder = ScriptFolder(origin);
  for (const Frame* frame : std::span(origin.frames).subspan(origin.runtime_frames)) {
    if (IsPython(*frame)) {
      hash = format::MixText(format::MixText(hash, LastingName(frame->file, script_folder)), frame->function);
      hash = format::Mix(hash, static_cast<uint64_t>(frame->line));
    } else if (!frame->inlined) {
      // Generated code is somewhere else in each run.
      hash = format::Mix(format::Mix(hash, frame->binary->build_hash()),
                         frame->binary->path().empty() ? 0 : frame->offset);
    }
  }
  return hash;
}

uint64_t MixFunction(uint64_t hash, std::string_view function, std::string_view file) {
  const std::string_view stem = InitializerStem(function);
  return MixName(hash, stem.empty() ? function : stem, file);
}

uint64_t FingerprintOf(const Origin& origin, std::string_view kind) {
  return OldFingerprintOf(origin, kind, {});
}

uint64_t OldFingerprintOf(const Origin& origin, std::string_view kind, std::span<const std::string> names) {
  uint64_t hash = format::MixText(0, kind);
  // Not from the blamed frame, which depends on the rest of the run.
  for (const Frame* frame : std::span(origin.frames).subspan(origin.own_frame)) {
    const bool blamed_package = IsPython(*frame) && frame == origin.frames[origin.own_frame];
    if (!blamed_package && StartsTest(*frame)) break;
    if ((!FoldedAs(*frame).empty() && !blamed_package) || frame->function.empty()) continue;
    if (names.empty() || InitializerStem(frame->function).empty()) {
      hash = MixFunction(hash, frame->function, frame->file);
    } else {
      hash = MixName(hash, names.front(), frame->file);
      names = names.subspan(1);
    }
  }
  return hash;
}

StackReader::StackReader(const Ledger& ledger, Symbolizer& symbolizer, std::span<const std::string> mine)
    : ledger_(ledger),
      mine_(mine),
      binaries_(std::max<size_t>(ledger.modules.slots.size(), 1), &symbolizer.Find({})),
      sources_(std::make_shared<HashedSources>(ledger.header.identity.start_unix_us)) {
  ledger.modules.ForEach([&](uint32_t number, const format::Module& module) {
    Binary& binary =
        symbolizer.Find({std::string(ledger.String(module.path)), std::string(ledger.String(module.build_id)),
                         module.file_size, module.file_mtime_ns});
    binary.is_program |= (module.flags & format::Module::kProgram) != 0;
    binaries_[number] = (module.flags & format::Module::kPreload) != 0 ? nullptr : &binary;
  });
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
  constexpr size_t kLongestName = 256;
  constexpr size_t kLongestPath = 1024;
  const auto place = format::PythonLocation::Of(record);
  const std::string_view file = ledger_.String(place.file);
  frame.function = ledger_.String(place.function).substr(0, kLongestName);
  if (frame.function.empty()) frame.function = "<unnamed>";
  frame.file = file.substr(file.size() - std::min(file.size(), kLongestPath));
  frame.line = static_cast<int>(place.line);
  frame.binary = binaries_.front();
  Fold(frame, mine_);
  return frame;
}

Origin StackReader::Read(format::StackId stack, std::string_view hooked_api,
                         format::LookupMethod lookup) const {
  Origin origin;
  origin.api = origin.hooked_api = hooked_api;
  origin.sources = sources_;
  const format::Frame* record = ledger_.frames.Find(stack);
  for (size_t depth = 0; record != nullptr && depth < kMaxFrames;
       ++depth, record = ledger_.frames.Find(record->caller)) {
    if (record->IsPython()) {
      origin.frames.push_back(&PythonFrame(*record));
      if (origin.python_frames == nullptr) origin.python_frames = python_frames_;
    } else if (Binary* binary = BinaryOf(*record)) {
      for (const Frame& frame : binary->FramesAt(record->offset)) {
        Fold(frame, mine_);
        origin.frames.push_back(&frame);
      }
    }
    // Saved symbols are untrusted, and may give each address hundreds of inlined frames.
    const bool too_many = origin.frames.size() >= 4 * kMaxFrames;
    if (!origin.cut && (too_many || (record->flags & format::Frame::kCallersCut) != 0)) {
      origin.cut = true;
      origin.cut_after = origin.frames.size();
    }
    if (too_many) break;
  }
  if (!origin.frames.empty() && origin.frames[0]->function.starts_with("operator new"))
    origin.api = "operator new";
  FindRuntime(origin, lookup);
  FindCallingLibrary(origin);
  origin.blame = origin.own_frame = FindOwnFrame(origin, mine_);
  origin.package_frame = FindPackageFrame(origin);
  if (origin.package_frame != origin.own_frame &&
      FoldedAs(*origin.frames[origin.package_frame]) == sole_package_)
    origin.blame = origin.package_frame;
  return origin;
}

}  // namespace cudaledger::analyzer
