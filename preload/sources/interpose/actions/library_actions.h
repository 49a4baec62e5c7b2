// What the rows for libraries' handles, and for the shared runtime's release calls, do.
#pragma once

#include "catalog/libraries.h"
#include "preload/sources/interpose/actions/regular_actions.h"

namespace cudaledger::preload {

// The owner-to-be of what a creating call makes.
inline Ownership NewOwner(const Call& call) {
  Recorder recorder(call, Recorder::OpenUnlessForked());
  return recorder ? Ownership{recorder.ledger().NewId(), recorder.Stack()} : Ownership{};
}

// A handle that is set up or torn down in the background counts as soon as the call returns.
constexpr int CodeOf(Kind kind, int result) {
  return result == 0 || FindResult(Info(kind).catalog_file, result).type == ResultCode::kSuccess ? 0 : result;
}

// Makes a handle that owns what is made inside the call.
template <Kind kKind, size_t kOut = 0>
struct CreatesOwner {
  static int Run(const Call& call, auto real, auto... arguments) {
    const CallScope scope(call, kKind, Word(At<kOut>(arguments...)));
    if (scope.IsReentrantDuplicate()) return real(arguments...);
    const Ownership owner = NewOwner(call);
    const int result = (OwnerScope(owner), real(arguments...));
    RecordCreate(call, CodeOf(kKind, result), [&](Recorder& recorder, bool ok) {
      return CreateEvent{kKind, Out<kOut>::Get(ok, arguments...), 0, recorder.CurrentContext(), owner.id};
    });
    return result;
  }
};

// Makes a handle on each of several devices. What it makes on the calling thread is listed under the first.
template <Kind kKind>
struct CreatesOwnerPerDevice {
  static int Run(const Call& call, auto real, void** handles, int count, const int* devices) {
    const CallScope scope(call, kKind, Word(handles));
    if (scope.IsReentrantDuplicate()) return real(handles, count, devices);
    const Ownership owner = NewOwner(call);
    const int result = (OwnerScope(owner), real(handles, count, devices));
    const int code = CodeOf(kKind, result);
    for (int i = 0; i < (code == 0 ? count : 1); ++i) {
      RecordCreate(call, code, [&](Recorder&, bool ok) {
        if (!ok) return CreateEvent{kKind, 0};
        const int device = devices != nullptr ? devices[i] : i;
        return CreateEvent{kKind, Word(handles[i]), 0, {{}, device}, i == 0 ? owner.id : format::ObjectId{}};
      });
    }
    return result;
  }
};

// Gives the handle in the first argument what is made inside the call. If `kCreates`, as when a plan is
// made, a failure is a failed create.
template <Kind kKind, bool kCreates = true>
struct AllocatesFor {
  static int Run(const Call& call, auto real, auto handle, auto... rest) {
    const CallScope scope(call, kKind, Word(handle));
    if (scope.IsReentrantDuplicate()) return real(handle, rest...);
    const int result = (OwnerScope(OwnerOf(call, Word(handle))), real(handle, rest...));
    if (kCreates && result != 0) {
      RecordCreate(call, result, [](Recorder& recorder, bool) {
        return CreateEvent{kKind, 0, 0, recorder.CurrentContext()};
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

template <Kind kKind>
struct ReleasesOwner {
  static int Run(const Call& call, auto real, auto handle) {
    int result = 0;
    Releases<kKind>::Run(
        call, [&](auto argument) { return CodeOf(kKind, result = real(argument)); }, handle);
    return result;
  }
};

// A release through the shared runtime, which matters only if the runtime refuses it before the driver.
template <Kind kKind>
struct RuntimeRelease {
  static int Run(const Call& call, auto real, auto handle, auto... rest) {
    const uint32_t before = nesting.driver_releases;
    const int result = real(handle, rest...);
    if (result == 0 || Word(handle) == 0 || nesting.driver_releases != before) return result;
    const bool unloading = FindResult("runtime", result).type == ResultCode::kShutDown;
    // Counted, so that a second hook around this call does not record it again.
    ++nesting.driver_releases;
    EndRelease(call, BeginRelease(call, kKind, Word(handle)), unloading ? kDeinitialised : result);
    return result;
  }
};

}  // namespace cudaledger::preload
