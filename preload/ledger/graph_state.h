// What must be remembered about graphs between calls. It is in private memory.
#pragma once

#include <optional>

#include "format/records.h"
#include "preload/base/flat_map.h"
#include "preload/base/lock.h"

namespace cudaledger::preload {

class GraphState {
 public:
  // An allocation that outlasts a launch, or a free of memory that the graph did not allocate.
  struct Effect {
    uint64_t address;
    uint64_t bytes;
    int device;
    bool allocates;
    format::SiteId added_by = {};  // The call that put the allocation into the graph, if a hook saw it.
  };
  // The newest allocation node that has one address.
  struct Node {
    format::SiteId added_by;
    bool launched;
  };

  void SetNode(uint64_t address, Node node) {
    if (const LockGuard locked(lock_); locked) nodes_.Set({address}, node);
  }
  void ForgetNode(uint64_t address) {
    if (const LockGuard locked(lock_); locked) nodes_.Erase({address});
  }
  // `added_by` is 0 if there is none.
  Node NodeAt(uint64_t address) {
    const LockGuard locked(lock_);
    const Node* node = locked ? nodes_.Find({address}) : nullptr;
    return node == nullptr ? Node{} : *node;
  }

  // Takes over `effects`.
  void SetEffects(uint64_t exec, PrivateVector<Effect> effects) {
    const LockGuard locked(lock_);
    if (!locked) return effects.Free();
    if (auto* old = effects_.Find({exec})) old->Free();
    if (effects.empty() || !effects_.Set({exec}, effects)) {
      effects_.Erase({exec});
      effects.Free();
    }
    any_effects_.store(effects_.size() != 0, std::memory_order_relaxed);
  }

  bool any_effects() const { return any_effects_.load(std::memory_order_relaxed); }

  std::optional<Effect> EffectAt(uint64_t exec, size_t index) {
    const LockGuard locked(lock_);
    if (!locked) return std::nullopt;
    const auto* effects = effects_.Find({exec});
    return effects != nullptr && index < effects->size() ? std::optional((*effects)[index]) : std::nullopt;
  }

  // A stream that captures into an existing graph.
  void Borrow(uint64_t stream, uint64_t graph) {
    if (const LockGuard locked(lock_); locked) borrowed_.Set({stream}, graph);
  }

  // That graph, or 0.
  uint64_t TakeBorrowed(uint64_t stream) {
    const LockGuard locked(lock_);
    if (!locked) return 0;
    const uint64_t* found = borrowed_.Find({stream});
    const uint64_t graph = found == nullptr ? 0 : *found;
    borrowed_.Erase({stream});
    return graph;
  }

 private:
  Lock lock_;
  std::atomic<bool> any_effects_{false};
  FlatMap<Key, PrivateVector<Effect>> effects_;
  FlatMap<Key, Node> nodes_;
  FlatMap<Key, uint64_t> borrowed_;
};

}  // namespace cudaledger::preload
