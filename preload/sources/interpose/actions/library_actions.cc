// An object owns what is made inside the calls on it. A descriptor owns nothing, and takes the fast path.
#include "preload/sources/interpose/actions/library_actions.h"

#include "catalog/libraries.h"
#include "preload/sources/interpose/actions/late_results.h"
#include "preload/sources/interpose/actions/object_parts.h"
#include "preload/sources/interpose/actions/regular_actions.h"
#include "preload/sources/interpose/binding/real_functions.h"

namespace cudaledger::preload {
namespace {

constexpr int kCudnnExecutionPlan = 5;
constexpr int kNcclNoColor = -1;

// A library's front end passes a descriptor's call on through a second hook. A CallScope would unwind there.
class ForwardingScope : NonCopyable {
 public:
  ForwardingScope(const Call& call, Key key)
      : outer_(std::exchange(current_, {key, call.caller.stack_pointer})) {}
  ~ForwardingScope() { current_ = outer_; }
  bool IsReentrantDuplicate() const { return outer_.key == current_.key && outer_.frame > current_.frame; }

 private:
  struct State {
    Key key;
    uintptr_t frame;
  };
  static inline CUDALEDGER_THREAD_LOCAL State current_{{0, 0}, 0};
  const State outer_;
};

class LibraryAction {
 public:
  LibraryAction(const HookedCall& call, const Arguments& arguments)
      : call_(call),
        arguments_(arguments),
        row_(arguments.row),
        kind_(row_.kind),
        subject_(arguments[row_.argument]) {}

  uintptr_t Run() {
    switch (row_.action) {
      case LibraryCall::kCreates:
        Info(kind_).Is(kDescriptor) ? CreateDescriptor() : CreateOwner();
        break;
      case LibraryCall::kCreatesBackendDescriptor:
        static_cast<int>(arguments_[0]) == kCudnnExecutionPlan ? CreateOwner() : CreateDescriptor();
        break;
      case LibraryCall::kCreatesLater:
      case LibraryCall::kCreatesSplit:
      case LibraryCall::kRegisters:
        CreateOwner();
        break;
      case LibraryCall::kCreatesPerDevice:
        CreatePerDevice();
        break;
      case LibraryCall::kCreatesPart:
        CreatePart();
        break;
      case LibraryCall::kReleases:
      case LibraryCall::kReleasesWithoutResult:
        Release(ValueIn(subject_));
        break;
      case LibraryCall::kReleasesThroughPointer:
        Release(ReadSafely(subject_));
        break;
      case LibraryCall::kRuntimeRelease:
        ReleaseThroughRuntime();
        break;
      case LibraryCall::kUses:
      case LibraryCall::kCompletes:
        Use();
        break;
      case LibraryCall::kHandsOut:
        HandOut();
        break;
      case LibraryCall::kFillsTable:
        FillTable();
        break;
      case LibraryCall::kStartsGroup:
        if (Forward() == 0) StartGroup();
        break;
      case LibraryCall::kEndsGroup:
        EndGroup(call_, Forward() == 0);
        break;
      case LibraryCall::kPollsProgress:
        if (Forward() == 0) NoteProgress(call_, subject_, *reinterpret_cast<const int*>(arguments_[1]));
        break;
    }
    return result_;
  }

 private:
  // Returns 0 or the code of a failure. What is set up or torn down in the background counts at once.
  int Forward() {
    result_ = arguments_.PassTo(call_.real_function);
    const auto code = static_cast<int>(result_);
    return code == 0 || row_.action == LibraryCall::kReleasesWithoutResult ||
                   FindResult(Info(kind_).catalog_file, code).type == ResultCode::kSuccess
               ? 0
               : code;
  }
  int ForwardFor(Ownership owner) {
    const OwnerScope scope(owner);
    return Forward();
  }

  // The upper half of an int's register is undefined.
  uint64_t ValueIn(uintptr_t word) const {
    return Info(kind_).Is(kSmallInteger) ? static_cast<uint32_t>(word) : word;
  }
  // Only for after a call that succeeded.
  uint64_t Created() const {
    if (row_.action == LibraryCall::kRegisters || subject_ == 0) return subject_;
    return Info(kind_).Is(kSmallInteger) ? *reinterpret_cast<const uint32_t*>(subject_) : Peek(subject_);
  }

  Ownership NewOwner() const {
    Recorder recorder(call_, Recorder::OpenUnlessForked());
    return recorder ? Ownership{recorder.ledger().NewId(), recorder.Stack()} : Ownership{};
  }

  Ownership OwnerOf(Kind kind, uint64_t value) const {
    Recorder recorder(call_, Recorder::kIfOpen);
    const auto handle = recorder ? recorder.Find(kind, value) : std::nullopt;
    if (!handle) return {};
    const format::Site& site = recorder.ledger().sites[handle->site];
    return handle->owner != 0 ? Ownership{handle->owner, site.owner_stack()}
                              : Ownership{handle->owner_id(), site.stack};
  }

  void Record(int code, format::ObjectId id) const {
    RecordCreate(call_, code, [&](Recorder& recorder, bool ok) {
      return CreateEvent{kind_, ok ? Created() : 0, 0,
                         Info(kind_).Is(kDescriptor) ? ContextRef{} : recorder.CurrentContext(), id};
    });
  }

  void CreateDescriptor() {
    const ForwardingScope scope(call_, HandleKey(kind_, subject_));
    const int code = Forward();
    if (!scope.IsReentrantDuplicate() && (code != 0 || !FastRecordCreate(call_, kind_, Created(), 0, {0, 0})))
      Record(code, {});
  }

  // cuDNN asks for cuBLASLt's one handle whenever it needs it, and never destroys it.
  bool IsLookUpByLibrary() const {
    if (kind_ != Kind::kCublasLtHandle || nesting.owner.id != 0) return false;
    Recorder recorder(call_, Recorder::kIfOpen);
    return recorder && recorder.Find(kind_, Created()) &&
           FindOwningLibrary(BaseName(
               ObjectAt(reinterpret_cast<const void*>(call_.caller.return_address)).name)) != nullptr;
  }

  void CreateOwner() {
    const CallScope scope(call_, kind_, subject_);
    if (scope.IsReentrantDuplicate()) return void(Forward());
    const Ownership owner = NewOwner();
    const UnseenMemory unseen(call_, kind_);
    const int code = ForwardFor(owner);
    if (code == 0 && IsLookUpByLibrary()) return;
    Record(code, owner.id);
    if (code != 0) return;
    unseen.Charge(owner, Created());
    const bool may_be_late =
        row_.action == LibraryCall::kCreatesLater ||
        (row_.action == LibraryCall::kCreatesSplit && static_cast<int>(arguments_[1]) != kNcclNoColor);
    if (may_be_late && Created() == 0) AwaitResult(call_, {kind_, subject_, kind_, arguments_[0], owner.id});
  }

  // What it makes on the calling thread is listed under the first handle.
  void CreatePerDevice() {
    const CallScope scope(call_, kind_, subject_);
    if (scope.IsReentrantDuplicate()) return void(Forward());
    const Ownership owner = NewOwner();
    const int code = ForwardFor(owner);
    const auto* devices = reinterpret_cast<const int*>(arguments_[row_.argument + 2]);
    for (int i = 0; i < (code == 0 ? static_cast<int>(arguments_[row_.argument + 1]) : 1); ++i) {
      RecordCreate(call_, code, [&](Recorder&, bool ok) {
        if (!ok) return CreateEvent{kind_, 0};
        return CreateEvent{kind_,
                           reinterpret_cast<const uintptr_t*>(subject_)[i],
                           0,
                           {{}, devices != nullptr ? devices[i] : i},
                           i == 0 ? owner.id : format::ObjectId{}};
      });
    }
  }

  void CreatePart() {
    const CallScope scope(call_, kind_, subject_);
    if (scope.IsReentrantDuplicate()) return void(Forward());
    const uint64_t parent = arguments_[row_.parent_argument];
    const int code = ForwardFor(OwnerOf(row_.parent, parent));
    Record(code, {});
    if (code != 0) return;
    if (Created() != 0 || Info(kind_).Is(kSmallInteger))
      return AddPart(call_, row_.parent, parent, kind_, Created());
    if (row_.parent == Kind::kNcclComm) AwaitResult(call_, {kind_, subject_, row_.parent, parent});
  }

  void Release(uint64_t value) {
    // Wrappers destroy what they never created, and most libraries allow that.
    if (value == 0 && Info(kind_).object_type != nullptr && !Info(kind_).Is(kSmallInteger))
      return void(Forward());
    if (Info(kind_).Is(kDescriptor)) {
      const ForwardingScope scope(call_, HandleKey(kind_, value));
      return scope.IsReentrantDuplicate() ? void(Forward()) : ReleaseAndRecord(value);
    }
    const CallScope scope(call_, kind_, value);
    if (scope.IsReentrantDuplicate()) return void(Forward());
    if (kind_ == Kind::kNcclComm) StopAwaiting(call_, value);
    EndParts(call_, kind_, value);
    ReleaseAndRecord(value);
  }
  void ReleaseAndRecord(uint64_t value) {
    const Ledger* ledger = CurrentLedger();
    const PendingRelease pending = BeginRelease(call_, kind_, value);
    const int code = Forward();
    // A descriptor's call has no CallScope to keep it from a ledger that began meanwhile.
    if (CurrentLedger() == ledger || ledger == nullptr) EndRelease(call_, pending, code);
  }

  void ReleaseThroughRuntime() {
    const uint32_t before = nesting.driver_releases;
    const int code = Forward();
    if (code == 0 || subject_ == 0 || nesting.driver_releases != before) return;
    const bool unloading = FindResult("runtime", code).type == ResultCode::kShutDown;
    // Counted, so that a second hook around this call does not record it again.
    ++nesting.driver_releases;
    EndRelease(call_, BeginRelease(call_, kind_, subject_), unloading ? kDeinitialised : code);
  }

  void Use() {
    const uint64_t value = ValueIn(subject_);
    const Ownership owner = OwnerOf(kind_, value);
    if (row_.action == LibraryCall::kUses && owner.id == 0) return void(Forward());
    const CallScope scope(call_, kind_, value);
    if (scope.IsReentrantDuplicate()) return void(Forward());
    if (row_.action == LibraryCall::kUses) return void(ForwardFor(owner));
    const UnseenMemory unseen(call_, kind_);
    const int code = ForwardFor(owner);
    code != 0 ? Record(code, {}) : unseen.Charge(owner, value);
  }

  // The library may end in a tail call, so the stack would not show this call.
  void HandOut() {
    const CallScope scope(call_, Kind::kPoolBlock, subject_);
    const char* outer = std::exchange(nesting.handed_out_by, call_.api.name);
    Forward();
    nesting.handed_out_by = outer;
  }

  void FillTable() {
    if (Forward() != 0) return;
    const ErrnoSaver keep;
    auto** table = reinterpret_cast<void**>(subject_);
    for (const LibraryCall& entry : kLibraryCalls) {
      if (entry.kind != kind_ || entry.slot == 0 || table[entry.slot] == nullptr) continue;
      // Another hook may have been here first.
      if (const LoadedObject object = ObjectAt(table[entry.slot]); !object || !object.IsPreload())
        table[entry.slot] = Bind(LibraryHook(entry), table[entry.slot], format::LookupMethod::kDlsym, false);
    }
  }

  const HookedCall& call_;
  const Arguments& arguments_;
  const LibraryCall& row_;
  const Kind kind_;
  const uintptr_t subject_;
  uintptr_t result_ = 0;
};

template <size_t>
using WordAt = uintptr_t;

// The stack is read only as far as the caller has filled it.
template <size_t... kIndex>
uintptr_t PassWords(const Arguments& all, void* function, std::index_sequence<kIndex...>) {
  return reinterpret_cast<uintptr_t (*)(WordAt<kIndex>..., double, double, double, double)>(function)(
      (kIndex < LibraryCall::kRegisterWords || kIndex < all.row.words ? all[kIndex] : 0)..., all.floats[0],
      all.floats[1], all.floats[2], all.floats[3]);
}

}  // namespace

uintptr_t Arguments::PassTo(void* function) const {
  return row.words <= LibraryCall::kRegisterWords
             ? PassWords(*this, function, std::make_index_sequence<LibraryCall::kRegisterWords>())
             : PassWords(*this, function, std::make_index_sequence<LibraryCall::kMaxWords>());
}

uintptr_t RunLibraryCall(const HookedCall& call, const Arguments& arguments) {
  return LibraryAction(call, arguments).Run();
}

}  // namespace cudaledger::preload
