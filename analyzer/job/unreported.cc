// Compares as the merged report does.
#include "analyzer/job/unreported.h"

#include "analyzer/job/merge_key.h"

namespace cudaledger::analyzer {

News NewsOf(const Process& process, const Topics& told) {
  News news{process, false, {}};
  const auto is_new = [&](const Likeness& likeness) {
    const uint64_t key = format::Mix(likeness.Key(), likeness.growing ? 1 : 0);
    const uint64_t weight = likeness.bytes != 0 ? likeness.bytes : likeness.count;
    const auto known = told.find(key);
    if (known != told.end() && !IsFarMore({.count = weight}, known->second, 0)) return false;
    news.topics[key] = std::max(news.topics[key], weight);
    return true;
  };
  const auto is_old = [&](const auto& item) { return !is_new(LikenessOf(process, item)); };
  std::erase_if(news.process.findings, is_old);
  std::erase_if(news.process.errors, is_old);
  std::erase_if(news.process.contexts,
                [&](const Context& context) { return !context.stray || is_old(context); });
  std::erase_if(news.process.gaps, is_old);
  std::erase_if(news.process.notes, is_old);
  for (const Cause& cause : process.conclusion.causes) {
    if (process.conclusion.IsGrowth()) news.grows |= is_new({format::MixText(0, Cause::kNames[cause.type])});
  }
  return news;
}

}  // namespace cudaledger::analyzer
