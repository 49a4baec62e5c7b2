// Keys a stack by what its frames say, since their numbers differ from ledger to ledger.
#include "analyzer/attribution/site_cache.h"

#include "analyzer/attribution/owning_library.h"
#include "analyzer/attribution/stack_hashes.h"

namespace cudaledger::analyzer {
namespace {

using format::Mix;

// One ledger with very many sites must not be held twice.
constexpr size_t kMaxKnown = 20'000;

}  // namespace

uint64_t SiteResolver::KeyOfText(format::StringId text) {
  const auto [known, fresh] = text_keys_.try_emplace(text);
  if (fresh) known->second = format::MixText(0, ledger_.String(text));
  return known->second;
}

uint64_t SiteResolver::KeyOf(const format::Frame& frame) {
  if (frame.IsPython()) {
    const auto place = format::PythonLocation::Of(frame);
    return Mix(Mix(KeyOfText(place.file), KeyOfText(place.function)), place.line);
  }
  // When a later ledger brings better symbols, the frames are made anew, at another address.
  Binary* binary = stacks_.BinaryOf(frame);
  return binary == nullptr ? 0 : reinterpret_cast<uintptr_t>(binary->FramesAt(frame.offset).data());
}

uint64_t SiteResolver::KeyOf(format::StackId stack) {
  std::vector<format::StackId> unknown;
  for (; ledger_.frames.Find(stack) != nullptr && stack_keys_[stack] == 0;
       stack = ledger_.frames.slots[stack].caller)
    unknown.push_back(stack);
  uint64_t key = ledger_.frames.Find(stack) == nullptr ? 1 : stack_keys_[stack];
  for (auto inner = unknown.rbegin(); inner != unknown.rend(); ++inner) {
    const format::Frame& frame = ledger_.frames.slots[*inner];
    key = stack_keys_[*inner] = Mix(Mix(key, KeyOf(frame)), frame.flags) | 1;
  }
  return key;
}

ResolvedSite SiteResolver::Resolve(const format::Site& site, const KindInfo& kind) {
  const uint64_t stack = format::MixText(KeyOf(site.stack), stacks_.sole_package());
  const uint64_t key = Mix(Mix(Mix(stack, KeyOfText(site.api)), KeyOfText(site.kind)),
                           static_cast<uint64_t>(site.lookup) << 8 | site.flags);
  if (const auto known = known_.find(key); known != known_.end()) return known->second;
  ResolvedSite name;
  name.stack = stacks_.Read(site);
  name.held_by = kind.Is(kSampled)
                     ? AllocatingLibrary(name.stack)
                     : OwningLibraryOf(name.stack, kind, (site.flags & format::Site::kOwned) != 0);
  name.id = IdOf(name.stack, kind.full_name());
  name.fingerprint = FingerprintOf(name.stack, kind.full_name());
  if (known_.size() < kMaxKnown) known_.emplace(key, name);
  return name;
}

}  // namespace cudaledger::analyzer
