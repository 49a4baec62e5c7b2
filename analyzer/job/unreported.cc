// Compares as the merged report does.
#include "analyzer/job/merge_key.h"
#include "analyzer/job/summary_lock.h"

namespace cudaledger::analyzer {

UnreportedFindings UnreportedOf(const Process& process, const PrintedAmounts& printed) {
  UnreportedFindings unreported{process, false, {}};
  const auto is_new = [&](const MergeKey& merge_key) {
    const uint64_t key = format::Mix(merge_key.Key(), merge_key.growing ? 1 : 0);
    const uint64_t weight = merge_key.bytes != 0 ? merge_key.bytes : merge_key.count;
    const auto known = printed.find(key);
    if (known != printed.end() && !IsFarMore({.count = weight}, known->second, 0)) return false;
    unreported.amounts[key] = std::max(unreported.amounts[key], weight);
    return true;
  };
  const auto is_old = [&](const auto& item) { return !is_new(MergeKeyOf(process, item)); };
  std::erase_if(unreported.process.findings, is_old);
  std::erase_if(unreported.process.risen, is_old);
  std::erase_if(unreported.process.errors, is_old);
  std::erase_if(unreported.process.contexts,
                [&](const Context& context) { return !context.stray || is_old(context); });
  std::erase_if(unreported.process.gaps, is_old);
  std::erase_if(unreported.process.notes, is_old);
  for (const Cause& cause : process.diagnosis.causes) {
    if (process.diagnosis.IsGrowth())
      unreported.grows |= is_new({format::MixText(0, Cause::kNames[cause.type])});
  }
  return unreported;
}

}  // namespace cudaledger::analyzer
