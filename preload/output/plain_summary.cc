// The summary of a preload that has no analyzer beside it: sites, totals, offsets and exported names.
#include <dlfcn.h>

#include <bit>
#include <cinttypes>

#include "catalog/libraries.h"
#include "config/ledger_folders.h"
#include "preload/base/console.h"
#include "preload/base/top_n.h"
#include "preload/elf/fork_safety.h"
#include "preload/job/other_ledgers.h"
#include "preload/output/ledger_folder.h"
#include "preload/output/messages.h"

namespace cudaledger::preload {
namespace {

constexpr size_t kSitesShown = 10;
constexpr int kFramesShown = 6;
constexpr int kMaxAlikeListed = 8;

struct Line {
  format::SiteId site;
  const char* status;
  uint64_t count;
  uint64_t bytes;
};

std::string_view FileOf(const Ledger& ledger, format::StackId frame) {
  const format::ModuleId module = ledger.stacks[frame].module;
  return module == 0 ? "?" : BaseName(ledger.strings[ledger.modules[module].path]);
}

// Without symbols this is all that can be told; the analyzer knows more.
bool IsHeld(const Ledger& ledger, format::SiteId number) {
  const format::Site& site = ledger.sites[number];
  if ((site.flags & (format::Site::kOwned | format::Site::kKept)) != 0) return true;
  if (const KindInfo& kind = Info(ledger.sites.KindOf(number)); kind.Is(kSampled) || kind.pool != nullptr)
    return true;
  if (site.lookup == format::LookupMethod::kRuntime && Info(ledger.sites.KindOf(number)).Is(kRuntimeKeeps))
    return true;
  return site.stack != 0 && FindOwningLibrary(FileOf(ledger, site.stack)) != nullptr;
}

// By site, what the program has marked as kept.
FlatMap<Key, Line> KeptHandles(const Ledger& ledger) {
  FlatMap<Key, Line> kept;
  ledger.labels.ForEach([&](const format::Label& label) {
    const format::Handle& handle = ledger.handles[label.slot];
    Line* sum =
        label.kept != 0 && handle.checksum != 0 && label.Fits(handle) ? kept.Insert({handle.site}) : nullptr;
    if (sum == nullptr) return;
    ++sum->count;
    sum->bytes += handle.bytes;
  });
  return kept;
}

// The nearest Python frame outside installed packages, or 0.
format::StackId ScriptFrame(const Ledger& ledger, format::StackId stack) {
  for (; stack != 0; stack = ledger.stacks[stack].caller) {
    const format::Frame& frame = ledger.stacks[stack];
    if (frame.IsPython() &&
        ledger.strings[format::PythonLocation::Of(frame).file].find("-packages/") == std::string_view::npos)
      break;
  }
  return stack;
}

// Equal for one stack, call and order of size in the processes of a job.
uint64_t KeyOf(const Ledger& ledger, const Line& line) {
  const format::Site& site = ledger.sites[line.site];
  uint64_t key = format::MixText(std::bit_width(line.bytes + line.count) / 2, ledger.strings[site.api]);
  for (format::StackId stack = site.stack; stack != 0; stack = ledger.stacks[stack].caller) {
    const format::Frame& frame = ledger.stacks[stack];
    if (frame.IsPython()) {
      const auto place = format::PythonLocation::Of(frame);
      key = format::Mix(format::MixText(key, BaseName(ledger.strings[place.file])), place.line);
    } else if (frame.module != 0) {
      key = format::Mix(format::MixText(key, FileOf(ledger, stack)), frame.offset);
    }
  }
  return format::MixText(key, line.status);
}

void PrintStack(Ledger& ledger, format::StackId stack, bool with_names) {
  format::StackId script = ScriptFrame(ledger, stack);
  const bool from_python = script != 0;
  for (int shown = 0; stack != 0 && shown < kFramesShown; stack = ledger.stacks[stack].caller) {
    if (script != 0 && shown == kFramesShown / 2) stack = script;
    if (stack == script) script = {};
    const format::Frame& frame = ledger.stacks[stack];
    if (frame.IsPython()) {
      const auto place = format::PythonLocation::Of(frame);
      const std::string_view file = ledger.strings[place.file];
      const std::string_view function = ledger.strings[place.function];
      PrintLine("    %.*s:%u  %.*s", static_cast<int>(file.size()), file.data(), place.line,
                static_cast<int>(function.size()), function.data());
      ++shown;
      continue;
    }
    if (from_python && script == 0) continue;
    if (frame.module != 0 && (ledger.modules[frame.module].flags & format::Module::kPreload) != 0) continue;
    Dl_info info{};
    if (const uintptr_t address = with_names ? ledger.modules.AddressOf({frame.module, frame.offset}) : 0) {
      dladdr(reinterpret_cast<void*>(address), &info);
    }
    const std::string_view file = FileOf(ledger, stack);
    PrintLine("    %.*s+0x%" PRIx64 "%s%s", static_cast<int>(file.size()), file.data(), frame.offset,
              info.dli_sname != nullptr ? "  " : "", info.dli_sname != nullptr ? info.dli_sname : "");
    ++shown;
  }
}

void PrintSite(Ledger& ledger, const Line& line, bool with_names) {
  const format::Site& site = ledger.sites[line.site];
  const std::string_view api = ledger.strings[site.api];
  const KindInfo& kind = Info(ledger.sites.KindOf(line.site));
  Text<48> bytes;
  if (line.bytes != 0 && !kind.Is(kAddressesOnly)) bytes.Format(", %" PRIu64 " bytes", line.bytes);
  PrintLine("%s  %" PRIu64 " x %s%s, from %.*s", line.status, line.count, kind.full_name(), bytes.c_str(),
            static_cast<int>(api.size()), api.data());
  PrintStack(ledger, site.stack, with_names);
}

}  // namespace

void PrintPlainSummary(Ledger& ledger, const char* path, bool interrupted) {
  Line largest[kSitesShown] = {};
  uint64_t findings = 0;
  uint64_t unjudged = 0;
  uint64_t topic = format::Mix(ledger.file.gaps() + 1, ledger.errors.end());
  bool from_python = false;
  const auto add = [&](Line line) {
    if (line.count == 0) return;
    ++findings;
    topic += KeyOf(ledger, line);
    from_python = from_python || ScriptFrame(ledger, ledger.sites[line.site].stack) != 0;
    KeepLargest(largest, line, [](const Line& each) { return std::pair(each.bytes, each.count); });
  };
  FlatMap<Key, Line> kept = KeptHandles(ledger);
  for (format::SiteId site{1}, end = ledger.sites.end(); site < end; ++site) {
    if (IsHeld(ledger, site)) {
      if (!Info(ledger.sites.KindOf(site)).Is(kSampled)) unjudged += ledger.sites.LiveCount(site);
      continue;
    }
    const format::Site::Counters& totals = ledger.sites[site].counters;
    Line alive{site, "UNRELEASED", ledger.sites.LiveCount(site), ledger.sites.LiveBytes(site)};
    if (const Line* part = kept.Find({site})) {
      unjudged += part->count;
      alive.count -= std::min(alive.count, part->count);
      alive.bytes -= std::min(alive.bytes, part->bytes);
    }
    add(alive);
    add({site, "RECLAIMED", totals.reclaimed.Get(), totals.reclaimed_bytes.Get()});
  }
  kept.Clear();

  const bool complete = ledger.file.gaps() == 0;
  // Only counts: without symbols, what a library keeps cannot be told from what it handed to the program.
  Text<256> verdict;
  verdict.Format("%" PRIu64 " site%s with findings", findings, findings == 1 ? "" : "s");
  if (findings > kSitesShown) verdict.Format(", the largest %zu shown", kSitesShown);
  if (unjudged != 0) {
    verdict.Format("; %" PRIu64 " other live handle%s not judged, as libraries made or the program keeps %s",
                   unjudged, unjudged == 1 ? "" : "s", unjudged == 1 ? "it" : "them");
  }
  if (const uint32_t errors = ledger.errors.end() - 1)
    verdict.Format("; calls failed at %u site%s", errors, errors == 1 ? "" : "s");

  const format::Header& header = ledger.file.header();
  const Siblings siblings(header, path, true);
  const uint64_t log_file = LogFileOf(STDERR_FILENO);
  const auto alike = std::ranges::count_if(siblings, [&](const OtherLedger& other) {
    return other.summarised && other.log_file == log_file && other.first_finding == topic;
  });
  format::PrintedFindings& told = PrintedFindingsOf(ledger.file);
  told.entries[0].key = topic;
  told.log_file = log_file;
  told.summarised = 1;
  if (alike >= kMaxAlikeListed) return;
  Text<48> who;
  if (header.job_info.rank >= 0) who.Format("rank %d, ", header.job_info.rank);
  who.Format("pid %u", header.identity.pid);
  if (alike != 0) return PrintLine("cudaledger: %s exited: %s, as above.", who.c_str(), verdict.c_str());

  PrintLine("cudaledger: %s (%s) exited%s", program_invocation_name, who.c_str(),
            complete ? "" : "; tracking was INCOMPLETE");
  for (const Line& line : largest) {
    if (line.count != 0) PrintSite(ledger, line, !interrupted && !LoaderIsStuck());
  }
  if (from_python)
    PrintLine("What Python frameworks keep on purpose is listed too; the analyzer tells it from leaks.");
  const Scratch<Path> advice;
  if (advice && *path != '\0') advice->Append(" For names and lines: cudaledger report ").AppendQuoted(path);
  PrintLine("SUMMARY: %s.%s", verdict.c_str(), advice ? advice->c_str() : "");
}

}  // namespace cudaledger::preload
