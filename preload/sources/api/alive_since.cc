// Asks the analyzer, which alone can tell what is held or suppressed; but only if there is anything to judge.
#include <cinttypes>

#include "preload/core/ledger_access.h"
#include "preload/core/pool_events.h"
#include "preload/core/tracking_gaps.h"
#include "preload/output/analyzer_process.h"
#include "preload/sources/api/calls.h"

namespace cudaledger::preload::api {
namespace {

// The analyzer's first line has the four numbers, and the rest is the text.
bool ReadAnswer(int fd, cudaledger_alive& alive, std::span<char> text) {
  char line[96] = {};
  int length = 0;
  cudaledger_alive read{};
  if (pread(fd, line, sizeof line - 1, 0) <= 0 ||
      std::sscanf(line, "%" SCNu64 " %" SCNu64 " %" SCNu64 " %" SCNu64 "%n", &read.handles, &read.bytes,
                  &read.known, &read.reclaimed, &length) != 4) {
    return false;
  }
  alive = read;
  if (!text.empty()) {
    const ssize_t got = pread(fd, text.data(), text.size() - 1, length + 1);
    text[static_cast<size_t>(std::max<ssize_t>(got, 0))] = '\0';
  }
  return true;
}

// Returns the reason if there is no answer.
const char* Ask(Ledger& ledger, uint64_t since_us, bool tensors, cudaledger_alive& alive,
                std::span<char> text) {
  const ScopedBlockSignals blocked;
  const Scratch<Path> path;
  const UniqueFd answer(MemoryFile());
  if (!path || !answer) return "there is no memory or descriptor to spare";
  Text<24> time;
  time.Format("%" PRIu64, since_us);
  const AnalyzerResult result =
      RunAnalyzer(ledger, ledger.file.Locate(*path) ? path->c_str() : nullptr,
                  tensors ? "tensors-alive-since" : "alive-since", time.c_str(), answer.get());
  if (result == AnalyzerResult::kNotFound) return "there is no bin/cudaledger beside the preload";
  return result == AnalyzerResult::kDone && ReadAnswer(answer.get(), alive, text) ? nullptr
                                                                                  : "the analyzer failed";
}

void Answer(cudaledger_moment since, bool tensors, cudaledger_alive* alive, char* text, size_t text_size) {
  if (text == nullptr) text_size = 0;
  if (text_size != 0) *text = '\0';
  *alive = {};
  const char* problem = nullptr;
  if (Ledger* ledger = OwnLedger()) {
    const uint64_t since_us = std::max(since, ledger->start_us) - ledger->start_us;
    bool any = true;
    if (const LedgerAccess access(LedgerAccess::kIfOpen); access)
      any = ledger->sites.ReclaimedSince(since_us) || ledger->handles.AnySince(since_us, tensors) ||
            (tensors && IsAnyPoolUnwatched());
    if (InsideLedger()) {
      problem = "it was asked by a signal handler";
    } else if (any) {
      problem = Ask(*ledger, since_us, tensors, *alive, {text, text_size});
      if (problem == nullptr) return;
    }
  }
  if (problem == nullptr) problem = WhyIncomplete();
  alive->known = problem == nullptr ? 1 : 0;
  if (problem != nullptr && text_size != 0) std::snprintf(text, text_size, "Cannot tell: %s.\n", problem);
}

}  // namespace

void AliveSince(cudaledger_moment since, cudaledger_alive* alive, char* text, size_t text_size) {
  Answer(since, /*tensors=*/false, alive, text, text_size);
}

void AliveSinceWithTensors(cudaledger_moment since, cudaledger_alive* alive, char* text, size_t text_size) {
  Answer(since, /*tensors=*/true, alive, text, text_size);
}

}  // namespace cudaledger::preload::api
