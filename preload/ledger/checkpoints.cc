// Finds or frees a slot for each name.
#include "preload/ledger/checkpoints.h"

namespace cudaledger::preload {
namespace {

Key KeyOfName(const format::Checkpoint& checkpoint) { return {format::MixText(0, checkpoint.name.view())}; }

}  // namespace

uint32_t Checkpoints::TakeSlot() {
  if (table_.end() <= kMaxCheckpoints) return table_.TakeRun(1);
  // The first to give way keeps its time, or what follows it would seem to follow the one before.
  if (format::Checkpoint first = table_[kPermanent]; replaced_ == 0) {
    by_name_.Erase(KeyOfName(first));
    first.name.Assign("(one of many whose names were dropped)");
    Unpublish(table_[kPermanent]);
    Publish(table_[kPermanent], first);
  }
  const uint32_t number = 1 + kPermanent + replaced_++ % (kMaxCheckpoints - kPermanent);
  by_name_.Erase(KeyOfName(table_[number]));
  return number;
}

void Checkpoints::Mark(std::string_view name, uint64_t time_us) {
  format::Checkpoint checkpoint{0, 0, time_us, {}};
  checkpoint.name.Assign(name);
  const LockGuard locked(lock_);
  if (!locked) return;
  checkpoint.order = ++marks_;
  const uint32_t* known = by_name_.Find(KeyOfName(checkpoint));
  if (known != nullptr && table_[*known].time_us > time_us) return;
  const uint32_t number = known != nullptr ? *known : TakeSlot();
  if (number == 0) return;
  by_name_.Set(KeyOfName(checkpoint), number);
  Unpublish(table_[number]);
  Publish(table_[number], checkpoint);
}

}  // namespace cudaledger::preload
