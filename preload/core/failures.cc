// Records calls that failed, with what the ledger knew at that moment.
#include "preload/core/recorder.h"
#include "preload/cuda/cuda_types.h"
#include "preload/cuda/runtime_detection.h"

namespace cudaledger::preload {
namespace {

using format::ErrorType;

bool CanRelease(Kind call, Kind handle) {
  // cuMemFree and cuMemFreeAsync take any device memory.
  const auto on_device = [](Kind kind) { return Info(kind).Is(kPointer) && kind != Kind::kPinnedMemory; };
  if (call == Kind::kIpcMemory || handle == Kind::kIpcMemory) return call == handle;
  return call == handle || (on_device(call) && on_device(handle));
}

// A live handle of another kind with this value. Small integers would match by chance.
std::optional<format::Handle> FindUnderOtherKind(Ledger& ledger, Kind kind, uint64_t value) {
  if (Info(kind).Is(kSmallInteger) || kind == Kind::kPrimaryContext) return std::nullopt;
  if (kind == Kind::kContext) {
    const ContextRef context = ledger.contexts.Find(value);
    const auto device = static_cast<uint32_t>(context.device);
    if (context.id != 0 && ledger.contexts.IsPrimary(value)) {
      return ledger.handles.Find(HandleKey(Kind::kPrimaryContext, device)).value_or(format::Handle{});
    }
  }
  for (size_t number = 0; number < kKindCount; ++number) {
    const auto other = static_cast<Kind>(number);
    if (Info(other).Is(kSmallInteger | kBorrowed) || other == Kind::kPrimaryContext) continue;
    // A range is still there after its mapping has gone.
    if (kind == Kind::kVmmMapping && other == Kind::kVmmRange) continue;
    if (auto handle = ledger.handles.Find(HandleKey(other, value))) return handle;
  }
  return std::nullopt;
}

}  // namespace

format::Error Recorder::ErrorAt(Kind kind, int device, int code, uint64_t value) {
  format::Error error{};
  error.site = Site(kind, device);
  error.code = code;
  error.value = value;
  error.time_us = ledger().Now();
  return error;
}

// The runtime makes some calls before the thread has a context, and again once it has bound one.
bool Recorder::WillBeRetried(Kind kind, int code) {
  const bool for_lack_of_context = code == CUDA_ERROR_INVALID_CONTEXT ||
                                   code == CUDA_ERROR_CONTEXT_IS_DESTROYED ||
                                   code == CUDA_ERROR_NOT_INITIALIZED;
  return for_lack_of_context && kind != Kind::kPrimaryContext &&
         ClassifyCaller(call_) == format::LookupMethod::kRuntime && CurrentContext().id == 0;
}

void Recorder::CreateFailed(const CreateEvent& asked, int code) {
  if (code == kDeinitialised && call_.api.family == Api::kDriver) return;
  if (WillBeRetried(asked.kind, code)) return;
  format::Error error = ErrorAt(asked.kind, asked.where.device, code, asked.value);
  error.bytes_or_offset = asked.bytes;
  const bool at_address = asked.kind == Kind::kRegisteredMemory || asked.kind == Kind::kVmmMapping;
  if (at_address && ledger().errors.IsNew(ErrorType::kFailedCreate, error)) {
    auto other = ledger().handles.FindOverlapping(asked.kind, asked.value, asked.bytes);
    if (!other && asked.kind == Kind::kRegisteredMemory)
      other = ledger().handles.FindOverlapping(Kind::kPinnedMemory, asked.value, asked.bytes);
    // The driver registers whole pages, so ranges that only share a page collide too.
    if (!other && code == CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED) {
      const auto page = static_cast<uint64_t>(getpagesize());
      const uint64_t start = asked.value / page * page;
      other = ledger().handles.FindOverlapping(asked.kind, start,
                                               (asked.value + asked.bytes - start + page - 1) / page * page);
    }
    if (other) error.related_site = other->site;
  }
  ledger().errors.Add(ErrorType::kFailedCreate, error);
}

void Recorder::ReleaseFailed(const PendingRelease& pending, int code) {
  if (WillBeRetried(pending.kind, code)) return;
  Handles& handles = ledger().handles;
  // After attaching, a handle that the ledger lacks may well have been made.
  ErrorType type = is_attached ? ErrorType::kFailedRelease : ErrorType::kInvalidRelease;
  format::SiteId related = {};
  format::StackId first_release = {};
  if (pending.slot != 0) {
    related = handles[pending.slot].site;
    type = CanRelease(pending.kind, ledger().sites.KindOf(related)) ? ErrorType::kFailedRelease
                                                                    : ErrorType::kMismatchedRelease;
  } else if (const auto other = FindUnderOtherKind(ledger(), pending.kind, pending.value)) {
    related = other->site;
    type = ErrorType::kMismatchedRelease;
  } else if (const GraphState::Node node = ledger().graphs.NodeAt(pending.value);
             Info(pending.kind).Is(kPointer) && node.added_by != 0 && !node.launched) {
    related = node.added_by;
  } else if (const auto past = handles.FindRecentRelease(pending.key)) {
    related = past->site;
    first_release = past->release;
    type = ErrorType::kDoubleRelease;
  }

  format::Error error =
      ErrorAt(pending.kind, related != 0 ? ledger().sites[related].device : CurrentContext().device, code,
              pending.value);
  error.related_site = related;
  error.first_release = first_release;
  const bool address = Info(pending.kind).Is(kPointer | kOnHost);
  if (type == ErrorType::kInvalidRelease && address && related == 0 && ledger().errors.IsNew(type, error)) {
    if (const auto around = handles.FindOverlapping(pending.kind, pending.value, 1)) {
      error.related_site = around->site;
      error.bytes_or_offset = pending.value - around->value;
    }
  }
  ledger().errors.Add(type, error);
}

}  // namespace cudaledger::preload
