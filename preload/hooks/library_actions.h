// What the rows for libraries' handles, and for the shared runtime's release calls, do.
#pragma once

#include "preload/hooks/actions.h"

namespace cudaledger {

// The owner-to-be of what a creating call makes.
inline Ownership NewOwner(const Call& call) {
  Recorder recorder(call, Recorder::OpenUnlessForked());
  return recorder ? Ownership{recorder.ledger().NewId(), recorder.Stack()} : Ownership{};
}

// A communicator that is set up in the background exists as soon as the call returns.
constexpr int CodeOf(Kind kind, int result) {
  constexpr int kNcclInProgress = 7;
  return kind == Kind::kNcclComm && result == kNcclInProgress ? 0 : result;
}

// Makes a handle that owns what is made inside the call.
template <Kind kKind, size_t kOut = 0>
struct CreatesOwner {
  static int Run(const Call& call, auto real, auto... arguments) {
    const CallScope scope(call, kKind, Word(At<kOut>(arguments...)));
    if (scope.echo()) return real(arguments...);
    const Ownership owner = NewOwner(call);
    const int result = (OwnerScope(owner), real(arguments...));
    RecordCreate(call, CodeOf(kKind, result), [&](Recorder& recorder, bool ok) {
      return Made{kKind, Out<kOut>::Get(ok, arguments...), 0, recorder.CurrentContext(), owner.id};
    });
    return result;
  }
};

// ncclCommInitAll. What it makes on the calling thread is listed under the first communicator.
struct CreatesCommunicators {
  static int Run(const Call& call, auto real, void** communicators, int count, const int* devices) {
    const CallScope scope(call, Kind::kNcclComm, Word(communicators));
    if (scope.echo()) return real(communicators, count, devices);
    const Ownership owner = NewOwner(call);
    const int result = (OwnerScope(owner), real(communicators, count, devices));
    const int code = CodeOf(Kind::kNcclComm, result);
    for (int i = 0; i < (code == 0 ? count : 1); ++i) {
      RecordCreate(call, code, [&](Recorder&, bool ok) {
        if (!ok) return Made{Kind::kNcclComm, 0};
        return Made{Kind::kNcclComm,
                    Word(communicators[i]),
                    0,
                    {0, devices != nullptr ? devices[i] : i},
                    i == 0 ? owner.id : 0};
      });
    }
    return result;
  }
};

// Gives the handle in the first argument what is made inside the call. If `kCreates`, as when a plan is
// made, a failure is a failed create.
template <Kind kKind, bool kCreates = true>
struct Extends {
  static int Run(const Call& call, auto real, auto handle, auto... rest) {
    const CallScope scope(call, kKind, Word(handle));
    if (scope.echo()) return real(handle, rest...);
    const int result = (OwnerScope(OwnerOf(call, Word(handle))), real(handle, rest...));
    if (kCreates && result != 0) {
      RecordCreate(call, result, [](Recorder& recorder, bool) {
        return Made{kKind, 0, 0, recorder.CurrentContext()};
      });
    }
    return result;
  }

  static Ownership OwnerOf(const Call& call, uint64_t value) {
    Recorder recorder(call, Recorder::kIfOpen);
    const auto handle = recorder ? recorder.Find(kKind, value) : std::nullopt;
    if (!handle) return {};
    const format::Site& site = recorder.ledger().sites[handle->site];
    return handle->owner != 0 ? Ownership{handle->owner, site.owner_stack()}
                              : Ownership{handle->owner_id(), site.stack};
  }
};

// NCCL's releases, which accept a null communicator and may finish in the background.
struct ReleasesCommunicator {
  static int Run(const Call& call, auto real, void* communicator) {
    int result = 0;
    const auto translated = [&](void* argument) { return CodeOf(Kind::kNcclComm, result = real(argument)); };
    Releases<Kind::kNcclComm>::Run(call, translated, communicator);
    return result;
  }
};

// A release through the shared runtime, which matters only if the runtime refuses it before the driver.
template <Kind kKind>
struct Refusable {
  static int Run(const Call& call, auto real, auto handle, auto... rest) {
    const uint32_t before = nesting.driver_releases;
    const int result = real(handle, rest...);
    if (result == 0 || Word(handle) == 0 || nesting.driver_releases != before) return result;
    constexpr int kUnloadingInCuda100 = 29;
    // Counted, so that a second hook around this call does not record it again.
    ++nesting.driver_releases;
    EndRelease(call, BeginRelease(call, kKind, Word(handle)),
               result == kUnloadingInCuda100 ? kDeinitialised : result);
    return result;
  }
};

}  // namespace cudaledger
