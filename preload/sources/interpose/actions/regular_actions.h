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
    if (scope.echo()) [[unlikely]]
      return result;
    if constexpr (HasQuickPath(kKind) && requires { Place::Neighbour(arguments...); }) {
      if (result == 0 && CreatedQuickly<kKind>(call, Value::Get(true, arguments...),
                                               Size::Get(true, arguments...), Place::Neighbour(arguments...)))
          [[likely]]
        return result;
    }
    RecordCreate(call, result, [=](Recorder& recorder, bool ok) {
      return Made{kKind, Value::Get(ok, arguments...), Size::Get(ok, arguments...),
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
    if (scope.echo() || (Info(kKind).Is(kPointer) && Word(handle) == 0)) [[unlikely]]
      return real(handle, rest...);
    if constexpr (HasQuickPath(kKind)) {
      if (const Taken taken = TakeQuickly<kKind>(call, Word(handle)); taken.slot != 0) [[likely]] {
        ++nesting.driver_releases;
        const auto result = real(handle, rest...);
        // A copy, so that `taken` can stay in registers.
        if (result != 0 || !RetiredQuickly(taken.slot)) [[unlikely]]
          EndRelease(call, Taken(taken), result);
        return result;
      }
    }
    const Taken taken = BeginRelease(call, kKind, Word(handle));
    const auto result = real(handle, rest...);
    EndRelease(call, taken, result);
    return result;
  }
};

}  // namespace cudaledger::preload
