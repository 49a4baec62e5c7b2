// What the regular rows of the hook tables do. An action's Run makes the real call and records it.
#pragma once

#include "preload/core/call_scope.h"
#include "preload/core/fast_path.h"
#include "preload/cuda/driver.h"
#include "preload/sources/interpose/actions/arguments.h"

namespace cudaledger::preload {

template <Kind kKind, class Value = Out<0>, class Size = NoBytes, class Place = InCurrentContext>
struct Creates {
  static auto Run(const Call& call, auto real, auto... arguments) {
    const CallScope scope(call, kKind, Word(At<0>(arguments...)));
    const auto result = real(arguments...);
    if (scope.IsReentrantDuplicate()) [[unlikely]]
      return result;
    if constexpr (HasFastPath(kKind) && requires { Place::RelatedHandle(arguments...); }) {
      if (result == 0 && FastRecordCreate(call, kKind, Value::Get(true, arguments...),
                                          Size::Get(true, arguments...), Place::RelatedHandle(arguments...)))
          [[likely]]
        return result;
    }
    RecordCreate(call, result, [=](Recorder& recorder, bool ok) {
      return CreateEvent{kKind, Value::Get(ok, arguments...), Size::Get(ok, arguments...),
                         Place::Get(recorder, ok, arguments...)};
    });
    return result;
  }
};

// The handle is the first argument.
template <Kind kKind>
struct Releases {
  static auto Run(const Call& call, auto real, auto handle, auto... rest) {
    const CallScope scope(call, kKind, Word(handle));
    // Freeing a null pointer is how many programs start the runtime.
    if (scope.IsReentrantDuplicate() || (Info(kKind).Is(kPointer) && Word(handle) == 0)) [[unlikely]]
      return real(handle, rest...);
    if constexpr (HasFastPath(kKind)) {
      if (const PendingRelease pending = FastBeginRelease<kKind>(call, Word(handle)); pending.slot != 0)
          [[likely]] {
        ++nesting.driver_releases;
        const auto result = real(handle, rest...);
        // A copy, so that `pending` can stay in registers.
        if (result != 0 || !FastCommitRelease(pending.slot)) [[unlikely]]
          EndRelease(call, PendingRelease(pending), result);
        return result;
      }
    }
    const PendingRelease pending = BeginRelease(call, kKind, Word(handle));
    const auto result = real(handle, rest...);
    EndRelease(call, pending, result);
    return result;
  }
};

}  // namespace cudaledger::preload
