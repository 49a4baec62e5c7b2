// The summary of a preload that has no analyzer beside it: sites, totals, offsets and exported names.
#include <dlfcn.h>

#include <cinttypes>

#include "cudaledger/internal/libraries.h"
#include "preload/guest/console.h"
#include "preload/loader/fork_safety.h"
#include "preload/process/summary.h"

namespace cudaledger {
namespace {

constexpr size_t kSitesShown = 10;
constexpr int kFramesShown = 6;

struct Line {
  format::SiteId site;
  const char* status;
  uint64_t count;
  uint64_t bytes;
};

std::string_view FileOf(const Ledger& ledger, format::StackId frame) {
  const uint32_t module = ledger.stacks[frame].module;
  return module == 0 ? "?" : BaseName(ledger.strings[ledger.modules[module].path]);
}

// Without symbols this is all that can be told; the analyzer knows more.
bool IsHeld(const Ledger& ledger, format::SiteId number) {
  const format::Site& site = ledger.sites[number];
  if ((site.flags & format::Site::kOwned) != 0) return true;
  if (site.door == format::Door::kRuntime && Info(ledger.sites.KindOf(number)).Is(kRuntimeKeeps)) return true;
  return site.stack != 0 && FindLibrary(kKeepingLibraries, FileOf(ledger, site.stack)) != nullptr;
}

void PrintStack(Ledger& ledger, format::StackId stack, bool with_names) {
  for (int shown = 0; stack != 0 && shown < kFramesShown; stack = ledger.stacks[stack].caller) {
    const format::Frame& frame = ledger.stacks[stack];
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
  PrintLine("%s  %" PRIu64 " x %s%s, from %.*s", line.status, line.count, kind.name, bytes.c_str(),
            static_cast<int>(api.size()), api.data());
  PrintStack(ledger, site.stack, with_names);
}

}  // namespace

void PrintPlainSummary(Ledger& ledger, const char* path, bool interrupted) {
  Line largest[kSitesShown] = {};
  uint64_t findings = 0;
  const auto add = [&](Line line) {
    findings += line.count != 0 ? 1 : 0;
    for (Line& place : largest) {
      if (line.count != 0 && std::pair(line.bytes, line.count) > std::pair(place.bytes, place.count))
        std::swap(place, line);
    }
  };
  for (format::SiteId site = 1, end = ledger.sites.end(); site < end; ++site) {
    if (IsHeld(ledger, site)) continue;
    const format::Site::Counters& totals = ledger.sites[site].counters;
    add({site, "UNRELEASED", ledger.sites.LiveCount(site), totals.live_bytes.Get()});
    add({site, "RECLAIMED", totals.reclaimed.Get(), totals.reclaimed_bytes.Get()});
  }

  const bool complete = ledger.file.gaps() == 0;
  PrintLine("cudaledger: %s (pid %u) exited%s", program_invocation_name, ledger.file.header().identity.pid,
            complete ? "" : "; tracking was INCOMPLETE");
  for (const Line& line : largest) {
    if (line.count != 0) PrintSite(ledger, line, !interrupted && !LoaderIsStuck());
  }
  Text<128> verdict;
  if (findings != 0 || !complete)
    verdict.Format("%" PRIu64 " site%s with findings", findings, findings == 1 ? "" : "s");
  if (findings > kSitesShown) verdict.Format(", the largest %zu shown", kSitesShown);
  if (verdict.empty()) verdict.Append("no leaks");
  if (const uint32_t errors = ledger.errors.end() - 1)
    verdict.Format("; calls failed at %u site%s", errors, errors == 1 ? "" : "s");
  const Scratch<Path> advice;
  if (advice && *path != '\0') advice->Append(" For names and lines: cudaledger report ").AppendQuoted(path);
  PrintLine("SUMMARY: %s.%s", verdict.c_str(), advice ? advice->c_str() : "");
}

}  // namespace cudaledger
