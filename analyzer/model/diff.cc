// The size and direction of a change.
#include "analyzer/model/diff.h"

namespace cudaledger::analyzer {
namespace {

double Change(uint64_t before, uint64_t after, bool rough) {
  if (rough && !GrewClearlyMore(before, after) && !GrewClearlyMore(after, before)) return 0;
  return static_cast<double>(after) - static_cast<double>(before);
}

}  // namespace

void Delta::Add(const Delta& other) {
  before.Add(other.before);
  after.Add(other.after);
  rough |= other.rough;
}

double Delta::count() const {
  // What the host heap reached is known only in bytes.
  const auto unknown = [&](const Totals& side) { return rough && side.count == 0 && side.bytes != 0; };
  return unknown(before) || unknown(after) ? 0 : Change(before.count, after.count, rough);
}

double Delta::bytes() const {
  return Change(before.bytes + before.owned_bytes, after.bytes + after.owned_bytes, rough);
}

Delta::Direction Delta::direction() const {
  if (count() == 0 && bytes() == 0) return kSame;
  if (IsEmpty(before)) return kNew;
  if (IsEmpty(after)) return kGone;
  return count() > 0 || bytes() > 0 ? kLarger : kSmaller;
}

}  // namespace cudaledger::analyzer
