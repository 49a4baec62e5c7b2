// Writes the frameworks' caches as JSON.
#include "analyzer/render/growth_phrases.h"
#include "analyzer/render/json/parts.h"

namespace cudaledger::analyzer::json {
namespace {

Json IfKnown(uint64_t bytes) { return bytes != 0 ? Json(bytes) : Json(); }

}  // namespace

Json FromPool(const Pool& pool) {
  if (pool.blocks == nullptr) return {};
  const double other_use = pool.other_use.latest;
  return {{"name", pool.blocks->pool},
          {"device", Device(pool.device)},
          {"reserved_bytes", Whole(pool.reserved.latest)},
          {"used_bytes", Whole(pool.used.latest)},
          {"other_used_bytes", other_use >= 0 ? Json(Whole(other_use)) : Json()},
          {"largest_free_bytes", OrNull(pool.largest_free)},
          {"grew_without_leak", pool.grew_without_leak},
          {"reserved_history", FromSeries(pool.reserved.mean)},
          {"used_history", FromSeries(pool.used.mean)},
          {"peak", FromPeak(pool.peak)}};
}

Json FromUnseenCache(const Pool& pool) {
  if (pool.why_no_verdict.empty()) return {};
  return {{"held_by", pool.held_by},
          {"device", Device(pool.device)},
          {"reserved_bytes", Whole(pool.reserved.latest)},
          {"reason", pool.why_no_verdict}};
}

Json FromPoolFailure(const PoolFailure& failure) {
  return {{"used_bytes", failure.used},
          {"reserved_bytes", IfKnown(failure.reserved)},
          {"largest_free_bytes", IfKnown(failure.largest_free)},
          {"pinned_by", Array(failure.pins, FromCallAmount)}};
}

}  // namespace cudaledger::analyzer::json
