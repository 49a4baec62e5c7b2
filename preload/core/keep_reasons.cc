// A list that only grows, and so needs no lock.
#include "preload/core/keep_reasons.h"

#include <atomic>

#include "format/annotations.h"

namespace cudaledger::preload {
namespace {

constexpr uint32_t kNoReason = 1;
constexpr uint32_t kMaxReasons = 256;

struct ReasonEntry {
  std::atomic<bool> ready;
  format::FixedText<96> text;
};
constinit ReasonEntry reasons[kMaxReasons] = {};
std::atomic<uint32_t> reason_count{kNoReason + 1};

}  // namespace

uint32_t NumberOfReason(const char* reason) {
  if (reason == nullptr) return kNoReason;
  decltype(ReasonEntry::text) text;
  text.Assign(reason);
  for (uint32_t number = 0; number < std::min(reason_count.load(), kMaxReasons); ++number) {
    if (reasons[number].ready && reasons[number].text.view() == text.view()) return number;
  }
  const uint32_t number = reason_count < kMaxReasons ? reason_count++ : kMaxReasons;
  if (number >= kMaxReasons) return kNoReason;
  reasons[number].text = text;
  reasons[number].ready = true;
  return number;
}

std::string_view Reason(uint32_t number) { return reasons[number].text.view(); }

}  // namespace cudaledger::preload
