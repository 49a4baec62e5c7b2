// One line if nothing is new, and after many such lines none.
#include <fmt/core.h>
#include <fmt/format.h>

#include "analyzer/render/phrases.h"
#include "analyzer/render/process_phrases.h"
#include "analyzer/render/text/blocks.h"
#include "analyzer/render/text/text.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kMaxListed = 8;
constexpr size_t kMaxOfOneType = 5;

}  // namespace

void RenderUnreported(const MergedReport& merged, const UnreportedFindings& unreported, size_t earlier,
                      const RenderOptions& options, std::ostream& out) {
  Page page(out, options);
  const Process& process = unreported.process;
  if (unreported.amounts.empty() && earlier >= kMaxListed) {
    if (earlier == kMaxListed)
      page.Labelled("cudaledger: ", Page::kStrong,
                    "further processes are listed only if they have something new.");
    return;
  }
  const std::string who = process.rank_info.rank
                              ? fmt::format("rank {} (pid {})", *process.rank_info.rank, process.pid)
                              : fmt::format("pid {}", process.pid);
  page.Labelled("cudaledger: ", Page::kStrong,
                fmt::format("{} {}: {}{}", who, DescribeEnding(process), VerdictWords(merged),
                            !unreported.amounts.empty() ? ". Not shown above, or far more than there:"
                            : merged.verdict.alarming   ? ", as above."
                                                        : "."));
  if (unreported.amounts.empty()) return;

  for (const TrackingGap& gap : process.gaps) PrintGap(page, gap, "");
  size_t omitted = 0;
  const auto show = [&](const auto& items) {
    const size_t most = options.top.value_or(kMaxOfOneType);
    for (size_t i = 0; i < items.size() && i < most; ++i)
      i == 0 ? PrintBlock(page, process, items[i]) : PrintBriefly(page, process, items[i]);
    omitted += items.size() - std::min(items.size(), most);
  };
  show(process.findings);
  show(process.errors);
  PrintRisen(page, process);
  if (!process.contexts.empty()) PrintContext(page, process.contexts.front());
  for (const std::string& note : process.notes) page.Line(note);
  if (unreported.grows) PrintClosingSentence(page, process);
  if (omitted != 0)
    page.Line(fmt::format("... and {} more in {}", Number(omitted), process.ledger), Page::kFaint);
  page.BlankLine();
}

}  // namespace cudaledger::analyzer
