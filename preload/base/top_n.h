// Keeps the few largest of many items, in fixed space.
#pragma once

#include <algorithm>
#include <functional>

namespace cudaledger::preload {

// Puts `item` into `top`, which has the largest by `measure` first, unless all of those are as large.
void KeepLargest(auto& top, const auto& item, auto measure) {
  const auto place = std::ranges::upper_bound(top, std::invoke(measure, item), std::greater(), measure);
  if (place == std::end(top)) return;
  std::shift_right(place, std::end(top), 1);
  *place = item;
}

}  // namespace cudaledger::preload
