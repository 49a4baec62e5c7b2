// Matches stacks by their frames' records alone, without symbols.
#include "analyzer/findings/heap_owners.h"

#include "config/settings.h"

namespace cudaledger::analyzer {
namespace {

// Stacks that were cut at different depths, or unwound in different ways, still agree in their inner frames.
constexpr size_t kInnerFrames = 16;

}  // namespace

HeapOwners::HeapOwners(const Ledger& ledger) : ledger_(ledger) {
  if (ledger.MetadataOf(format::kMetadataHeapInterval).empty()) return;
  ledger.sites.ForEach([&](format::SiteId number, const format::Site& site) {
    if (site.counters.created.Get() == 0 || ledger.KindOf(site).Is(kSampled)) return;
    by_stack_[site.stack].push_back(number);
    by_inner_frames_[InnerKey(site.stack)].push_back(number);
  });
}

bool HeapOwners::IsPreloads(const format::Frame& frame) const {
  const format::Module* module = ledger_.modules.Find(frame.module);
  return module != nullptr && (module->flags & format::Module::kPreload) != 0;
}

uint64_t HeapOwners::InnerKey(format::StackId stack) const {
  uint64_t key = 0;
  const format::Frame* frame = ledger_.frames.Find(stack);
  for (size_t depth = 0; frame != nullptr && depth < kInnerFrames;
       ++depth, frame = ledger_.frames.Find(frame->caller))
    key = format::Mix(format::Mix(format::Mix(key, frame->module), frame->offset),
                      frame->flags & ~format::Frame::kCallersCut);
  return key;
}

std::span<const format::SiteId> HeapOwners::Of(const format::Site& sampled) const {
  std::span<const format::SiteId> outermost;
  const format::Frame* frame = ledger_.frames.Find(sampled.stack);
  for (size_t depth = 0; frame != nullptr && depth < kMaxFrames;
       ++depth, frame = ledger_.frames.Find(frame->caller)) {
    if (!IsPreloads(*frame)) continue;
    if (const auto same = by_stack_.find(frame->caller); same != by_stack_.end()) {
      outermost = same->second;
    } else if (const auto like = by_inner_frames_.find(InnerKey(frame->caller));
               like != by_inner_frames_.end()) {
      outermost = like->second;
    }
  }
  return outermost;
}

}  // namespace cudaledger::analyzer
