// What the regular rows of the hook tables do. An action's Run makes the real call and records it.
#pragma once

#include "preload/history/history.h"
#include "preload/hooks/arguments.h"
#include "preload/hooks/driver.h"
#include "preload/hooks/nesting.h"

namespace cudaledger {

// Records the outcome of a create. `describe(recorder, ok)` gives the Made.
void RecordCreate(const Call& call, int code, auto describe) {
  Ledger* first_in = nullptr;
  if (Recorder recorder(call, code == 0 ? Recorder::kOpen : Recorder::OpenUnlessForked()); recorder) {
    const Made made = describe(recorder, code == 0);
    if (code != 0) {
      recorder.CreateFailed(made, code);
    } else if (made.value != 0 || Info(made.kind).Is(kSmallInteger)) {
      recorder.Created(made);
      if (!recorder.ledger().has_created.load(std::memory_order_relaxed)) first_in = &recorder.ledger();
    }
  }
  if (first_in != nullptr) [[unlikely]]
    AfterFirstCreate(*first_in);
}

template <Kind kKind, class Value = Out<0>, class Size = NoBytes, class Place = InCurrentContext>
struct Creates {
  static auto Run(const Call& call, auto real, auto... arguments) {
    const CallScope scope(kKind, Word(At<0>(arguments...)));
    const auto result = real(arguments...);
    if (scope.echo()) return result;
    RecordCreate(call, result, [&](Recorder& recorder, bool ok) {
      return Made{kKind, Value::Get(ok, arguments...), Size::Get(ok, arguments...),
                  Place::Get(recorder, ok, arguments...)};
    });
    return result;
  }
};

// The two halves of a release, around the real call.
inline Taken BeginRelease(const Call& call, Kind kind, uint64_t value) {
  if (call.hook.family == Hook::kDriver) ++nesting.driver_releases;
  Recorder recorder(call, Recorder::kIfOpen);
  return recorder ? recorder.Take(kind, value) : Taken{kind, value};
}

inline void EndRelease(const Call& call, const Taken& taken, int code) {
  if (taken.key.tag == 0) return;
  if (Recorder recorder(call, Recorder::kIfOpen); recorder) recorder.Settle(taken, code);
}

// The handle is the first argument.
template <Kind kKind>
struct Releases {
  static auto Run(const Call& call, auto real, auto handle, auto... rest) {
    const CallScope scope(kKind, Word(handle));
    // Freeing a null pointer is how many programs start the runtime.
    if (scope.echo() || (Info(kKind).Is(kPointer) && Word(handle) == 0)) return real(handle, rest...);
    const Taken taken = BeginRelease(call, kKind, Word(handle));
    const auto result = real(handle, rest...);
    EndRelease(call, taken, result);
    return result;
  }
};

// On a stream that is capturing, the call only adds a node to a graph.
template <size_t kStream, class Action>
struct UnlessCapturing {
  static auto Run(const Call& call, auto real, auto... arguments) {
    if (!Driver::Get().IsCapturing(At<kStream>(arguments...), call.hook.per_thread))
      return Action::Run(call, real, arguments...);
    ++nesting.driver_releases;
    return real(arguments...);
  }
};

}  // namespace cudaledger
