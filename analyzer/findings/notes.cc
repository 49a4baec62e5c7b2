// Words the preload's gaps and metadata, and finds the gaps that only symbols show.
#include <fmt/format.h>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/numbers.h"
#include "absl/time/time.h"
#include "analyzer/findings/passes.h"
#include "analyzer/ledger/header.h"

namespace cudaledger::analyzer {
namespace {

const Library* MakerOf(std::string_view symbol) {
  const auto* library = std::ranges::find_if(kLibraries, [&](const Library& candidate) {
    return IsAmong(symbol.substr(0, symbol.find_first_of(".@")), candidate.static_symbols);
  });
  return library == std::end(kLibraries) ? nullptr : library;
}

void AddRecordedGaps(const Ledger& ledger, Process& process) {
  if (!ledger.damage.empty())
    process.gaps.push_back({"damaged", ledger.damage + ", so this report is partial", {}});
  const format::Status& status = ledger.header.status;
  const uint64_t bits = status.gaps.Get();
  for (size_t bit = 0; bit < std::size(format::kTrackingGaps); ++bit) {
    if ((bits >> bit & 1) == 0) continue;
    TrackingGap& gap = process.gaps.emplace_back(
        TrackingGap{format::kTrackingGaps[bit].name, format::kTrackingGaps[bit].cause, {}});
    for (const std::string_view detail : ledger.MetadataOf(gap.type)) {
      if (!detail.empty()) gap.details.emplace_back(detail);
    }
  }
  if (bits >> std::size(format::kTrackingGaps) != 0)
    process.gaps.push_back(
        {"unknown", "calls were missed, for a reason that a newer cudaledger can name", {}});

  const uint64_t unrecorded = status.unrecorded_creates.Get();
  const uint64_t unmatched = status.unmatched_releases.Get();
  if (unrecorded != 0) {
    process.notes.push_back(
        fmt::format("{} handles were made without room to record them, and {} such were released.",
                    unrecorded, unmatched));
  } else if (unmatched != 0) {
    process.notes.push_back(fmt::format(
        "{} handle(s) were released whose creation was not seen; others like them could leak unseen.",
        unmatched));
  }
}

void AddSurvivingChildren(Process& process) {
  constexpr size_t kMaxNamed = 8;
  const std::vector<Child>& children = process.surviving_children;
  if (children.empty()) return;
  std::vector<std::string> names;
  for (const Child& child : children) {
    if (names.size() < kMaxNamed) names.push_back(fmt::format("pid {} ({})", child.pid, child.name));
  }
  if (children.size() > kMaxNamed) names.push_back(fmt::format("and {} more", children.size() - kMaxNamed));
  process.notes.push_back(fmt::format(
      "Children that it forked after CUDA started still run, and may keep its GPU memory in use: {}.",
      fmt::join(names, ", ")));
}

void AddStaticLibraries(const Ledger& ledger, const StackReader& stacks, Process& process) {
  // By frame: the nearest frame, itself or a caller, that is such a function outside its own library.
  std::vector<std::pair<const Library*, const Binary*>> makers(
      std::max<size_t>(ledger.frames.slots.size(), 1));
  absl::flat_hash_map<std::pair<const Binary*, uint64_t>, const Library*> by_address;
  ledger.frames.ForEach([&](uint32_t number, const format::Frame& frame) {
    Binary* binary = stacks.BinaryOf(frame);
    // Past the preload's own frame the call was hooked, and a caller with such a name was only a stand-in.
    if (binary == nullptr) return;
    const auto [known, fresh] = by_address.try_emplace({binary, frame.offset});
    if (fresh && FindOwningLibrary(binary->name()) == nullptr) {
      if (const char* symbol = binary->SymbolAt(frame.offset)) known->second = MakerOf(symbol);
    }
    const Library* library = known->second;
    makers[number] = library == nullptr ? makers[frame.caller] : std::pair(library, binary);
  });
  std::set<std::string> found;
  ledger.sites.ForEach([&](uint32_t, const format::Site& site) {
    if (site.stack >= makers.size() || (site.flags & format::Site::kOwned) != 0) return;
    const auto [library, binary] = makers[site.stack];
    if (library != nullptr && !ledger.KindOf(site).Is(kLibraryHandle | kSampled)) {
      found.insert(fmt::format("{} in {}", library->title, binary->name()));
    }
  });
  if (found.empty()) return;
  process.gaps.push_back(
      {"static_library",
       "a CUDA library is linked statically, so its memory is seen but its handles are not",
       {found.begin(), found.end()}});
}

// What follows the name of a file that is here, but is not the one that ran.
std::string OtherBuildNote(const Ledger& ledger, const Process& process, bool without_build_id) {
  const char* evidence = without_build_id ? "no build ID; size or time differ" : "its build ID differs";
  // A container or another machine has its own files under the same names.
  if (!WrittenUnderThisHostName(ledger.header.identity)) {
    return fmt::format(
        " is not the build that ran on {} ({}), so only offsets are shown. Use --sysroot or --debug-dir.",
        process.host, evidence);
  }
  return fmt::format(
      " {} since the run ({}), so only offsets are shown. Name the original's folder with --debug-dir.",
      without_build_id ? "changed" : "was rebuilt", evidence);
}

void AddSymbolNotes(const Ledger& ledger, const std::vector<Finding>& findings, Process& process) {
  std::set<std::string_view> rebuilt, missing, without_lines, partly_without;
  std::map<std::string_view, std::string> problems;
  bool without_build_id = false;
  absl::flat_hash_set<std::pair<const Frame*, bool>> seen;
  const auto inspect = [&](const AttributedStack& stack) {
    for (const Frame* frame : stack.frames) {
      const Binary& binary = Binary::Of(*frame);
      if (binary.path.empty() || !seen.emplace(frame, frame == stack.Blamed()).second || !frame->IsUserCode())
        continue;
      const bool saved = binary.HasSaved(frame->offset);
      if (binary.knowledge() == Binary::Knowledge::kMissing && !saved) missing.insert(binary.path);
      if (binary.knowledge() == Binary::Knowledge::kRebuilt && !saved) {
        rebuilt.insert(binary.path);
        without_build_id |= !binary.has_build_id;
      }
      const bool found = saved || binary.knowledge() == Binary::Knowledge::kNames ||
                         binary.knowledge() == Binary::Knowledge::kLines;
      if (frame != stack.Blamed()) continue;
      if (const std::string_view problem = binary.ProblemAt(frame->offset); !problem.empty()) {
        problems.try_emplace(binary.name(), problem);
      } else if (frame->file.empty() && found) {
        (binary.knowledge() == Binary::Knowledge::kLines ? partly_without : without_lines)
            .insert(binary.name());
      }
    }
  };
  for (const Finding& finding : findings) inspect(process.MainSite(finding).stack);
  for (const Error& error : process.errors) inspect(error.stack);

  const auto note = [&](const std::set<std::string_view>& files, std::string_view before,
                        std::string_view after) {
    if (files.empty()) return;
    const std::string more = files.size() > 1 ? fmt::format(" and {} more", files.size() - 1) : "";
    process.notes.push_back(fmt::format("{}{}{}{}", before, *files.begin(), more, after));
  };
  note(rebuilt, "Warning: ", OtherBuildNote(ledger, process, without_build_id));
  note(missing, "Warning: ", " cannot be found, so only offsets are shown. Use --sysroot or --debug-dir.");
  note(without_lines, "No debug info for ",
       ". For lines, compile with -g, or name a debug file's folder with --debug-dir.");
  note(partly_without, "No debug info for part of ", ". For lines, compile all of it with -g.");
  for (const auto& [name, problem] : problems) {
    process.notes.push_back(
        fmt::format("Lines or inlined functions of {} may be missing: {}.", name, problem));
  }
}

}  // namespace

void AddGapsAndNotes(const Ledger& ledger, const StackReader& stacks, const std::vector<Finding>& findings,
                     Process& process) {
  if (process.attached && !process.since_us) {
    const absl::Time start = absl::FromUnixMicros(static_cast<int64_t>(process.start_unix_us));
    process.notes.push_back(fmt::format(
        "Attached at {}, and times count from then. What was made earlier is seen only in the totals.",
        absl::FormatTime("%Y-%m-%d %H:%M:%S %Z", start, absl::LocalTimeZone())));
  }
  AddSurvivingChildren(process);
  AddRecordedGaps(ledger, process);
  AddStaticLibraries(ledger, stacks, process);
  bool made_anything = false;
  ledger.sites.ForEach([&](uint32_t, const format::Site& site) {
    made_anything |= site.counters.created.Get() != 0 && !ledger.KindOf(site).Is(kSampled);
  });
  for (const std::string_view text : ledger.MetadataOf(format::kMetadataInitError)) {
    int code = 0;
    if (made_anything || !absl::SimpleAtoi(std::string(text), &code)) continue;
    process.cuda_failed_to_start = true;
    process.notes.push_back(fmt::format(
        "cuInit failed with error {} ({}).", code,
        FindResult("driver", code).meaning.empty() ? "see cuda.h" : FindResult("driver", code).meaning));
  }
  for (const std::string_view name : ledger.MetadataOf(format::kMetadataUnreadPython))
    process.notes.push_back(
        fmt::format("Stacks have no Python lines: the frames of {} cannot be read.", name));
  if (const std::optional<HolderSearch>& search = process.search) {
    if (!search->python_problem.empty())
      process.notes.push_back(
          fmt::format("Python's variables could not be searched: {}.", search->python_problem));
    if (!search->native_problem.empty())
      process.notes.push_back(
          fmt::format("It is not known which handles are lost: {}.", search->native_problem));
  }
  if (ledger.live_pid != 0 && static_cast<uint32_t>(ledger.live_pid) != process.pid) {
    process.notes.push_back(
        fmt::format("This is pid {} in its container, and pid {} here.", process.pid, ledger.live_pid));
  }
  if (const HostHeap& heap = process.heap; !heap.problem.empty()) {
    process.notes.push_back(fmt::format("The host heap cannot be sampled: {}{}.", heap.problem,
                                        heap.allocator.empty() ? "" : " (" + heap.allocator + ")"));
  }
  if (!ledger.MetadataOf(format::kMetadataHeapForked).empty()) {
    process.notes.emplace_back(
        "Not sampled: the heap of any child that it forked and that made no CUDA call, such as a DataLoader "
        "worker.");
  }
  std::set<std::string> outside;
  for (const std::string_view file : ledger.MetadataOf(format::kMetadataOutsideLibrary)) {
    const Library* library = FindLibrary(file, Library::kOutsideCuda);
    outside.insert(library == nullptr ? std::string(file) : fmt::format("{} ({})", file, library->title));
  }
  if (!outside.empty())
    process.notes.push_back(
        fmt::format("Not tracked: GPU memory taken outside CUDA by {}.", fmt::join(outside, ", ")));
  AddSymbolNotes(ledger, findings, process);
}

}  // namespace cudaledger::analyzer
