// Steps from frame to frame by rules learned from libunwind, or with libgcc where there is no libunwind.
#include "preload/unwind/unwinder.h"

#include <unwind.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "preload/elf/fork_safety.h"
#include "preload/elf/object_list.h"

namespace cudaledger::preload {
namespace {

constexpr uintptr_t kWord = sizeof(uintptr_t);
// How far away a frame pointer may point and still be believed, in code that has no unwind data.
constexpr uintptr_t kMaxGuessedFrame = 1 << 20;

bool Return(uintptr_t return_address, uintptr_t sp, Registers& registers) {
  return_address = processor::PlainAddress(return_address);
  if (return_address == 0 || sp < registers.sp) return false;
  registers.pc = return_address - 1;
  registers.sp = sp;
  // The call overwrote it. Left in place, it would let libunwind guess the same caller over and over.
  if constexpr (processor::kLinkRegister >= 0) registers.saved_at[processor::kLinkRegister] = 0;
  return true;
}

}  // namespace

Trace Unwinder::Unwind(const Caller& caller, const uintptr_t* frame_pointer, size_t depth) {
  if (!LibunwindIsLoaded()) return UnwindWithLibgcc(caller, depth, addresses_, stack_pointers_);
  reader_.Reset();
  Registers registers{caller.return_address - 1, caller.stack_pointer, {}};
  registers.saved_at[processor::kFramePointer] = reinterpret_cast<uintptr_t>(frame_pointer);
  size_t count = 0;
  at_outermost_ = false;
  do {
    stack_pointers_[count] = registers.sp;
    addresses_[count++] = registers.pc;
  } while (count <= depth && Advance(registers));
  const size_t kept = std::min(count, depth);
  return {{addresses_, kept}, {stack_pointers_, kept}, at_outermost_,
          count > depth,      reader_.words(),         reader_.repeatable()};
}

bool Unwinder::Advance(Registers& registers) {
  if (!registers.sp_is_exact) return FollowFramePointer(registers);
  const Rule* rule = rules_.Find({registers.pc});
  if (rule != nullptr && rule->outcome != Step::kNoUnwindData) return Apply(*rule, registers);
  if (uintptr_t code = 0; reader_.ReadCode(registers.pc + 1, code) && code == processor::kSignalTrampoline) {
    return CrossSignalFrame(registers);
  }
  return rule != nullptr ? FollowFramePointer(registers) : Learn(registers);
}

bool Unwinder::Apply(const Rule& rule, Registers& registers) {
  at_outermost_ = rule.outcome == Step::kOutermost;
  if (rule.outcome != Step::kCaller) return false;
  uintptr_t base = registers.sp;
  if (rule.base >= 0) {
    const uintptr_t place = registers.saved_at[rule.base];
    if (place == 0 || !reader_.Read(place, base)) return false;
  }
  const uintptr_t sp = base + rule.frame_size;
  uintptr_t return_address = 0;
  if (!reader_.Read(sp + rule.return_address, return_address)) return false;
  for (uint32_t left = rule.moved; left != 0; left &= left - 1) {
    const int number = std::countr_zero(left);
    registers.saved_at[number] = sp + rule.saved[number];
  }
  return Return(return_address, sp, registers);
}

bool Unwinder::Learn(Registers& registers) {
  const LoadedObject object = ObjectAt(reinterpret_cast<const void*>(registers.pc));
  if (!object) return FollowFramePointer(registers);
  const size_t before = reader_.words().size();
  const Step step = StepWithLibunwind(registers, object, reader_, cursor_);
  if (reader_.repeatable()) Remember(registers, step, reader_.words().subspan(before));
  if (step.outcome == Step::kNoUnwindData) {
    reader_.Forget(before);
    return FollowFramePointer(registers);
  }
  if (step.outcome == Step::kFailed) return FollowFramePointer(registers);
  at_outermost_ = step.outcome == Step::kOutermost;
  if (at_outermost_) return false;
  for (int number = 0; number < processor::kRegisters; ++number) {
    if ((step.moved >> number & 1) != 0) registers.saved_at[number] = step.saved_at[number];
  }
  return Return(step.return_address, step.sp, registers);
}

// A frame gets a rule if libunwind read just its base register, if any, and its return address. A frame
// that realigns the stack takes more, and goes through libunwind each time.
void Unwinder::Remember(const Registers& registers, const Step& step, std::span<const StackWord> words) {
  Rule rule{};
  rule.outcome = step.outcome;
  if (step.outcome == Step::kFailed || (step.outcome == Step::kOutermost && !words.empty())) return;
  if (step.outcome == Step::kCaller) {
    if (words.size() != (step.base < 0 ? 1U : 2U)) return;
    if (step.base >= 0 && words.front().address != registers.saved_at[step.base]) return;
    const uintptr_t base = step.base < 0 ? registers.sp : words.front().value;
    bool fits = true;
    const auto narrow = [&]<class T>(T& field, uintptr_t difference) {
      fits &= std::in_range<T>(static_cast<intptr_t>(difference));
      field = static_cast<T>(difference);
    };
    rule.base = static_cast<int8_t>(step.base);
    rule.moved = step.moved;
    narrow(rule.frame_size, step.sp - base);
    narrow(rule.return_address, words.back().address - step.sp);
    for (int number = 0; number < processor::kRegisters; ++number) {
      if ((step.moved >> number & 1) == 0) continue;
      fits &= step.saved_at[number] >= registers.sp;
      narrow(rule.saved[number], step.saved_at[number] - step.sp);
    }
    if (!fits) return;
  }
  rules_.Set({registers.pc}, rule);
}

bool Unwinder::FollowFramePointer(Registers& registers) {
  const uintptr_t place = registers.saved_at[processor::kFramePointer];
  uintptr_t frame = 0;
  uintptr_t return_address = 0;
  if (place == 0 || !reader_.Read(place, frame)) return false;
  if (frame % kWord != 0 || frame - registers.sp > kMaxGuessedFrame) return false;
  if (!reader_.Read(frame + kWord, return_address)) return false;
  if (uintptr_t code = 0; !reader_.ReadCode(processor::PlainAddress(return_address), code)) return false;
  registers.sp_is_exact = processor::kFrameRecordIsAtTop;
  std::ranges::fill(registers.saved_at, 0);
  registers.saved_at[processor::kFramePointer] = frame;
  return Return(return_address, frame + 2 * kWord, registers);
}

bool Unwinder::CrossSignalFrame(Registers& registers) {
  const auto slot = [sp = registers.sp](int number) { return sp + processor::SignalSlot(number); };
  for (int number = 0; number < processor::kRegisters; ++number) registers.saved_at[number] = slot(number);
  return reader_.Read(slot(processor::kStackPointer), registers.sp) &&
         reader_.Read(slot(processor::kProgramCounter), registers.pc);
}

Trace UnwindWithLibgcc(const Caller& caller, size_t depth, uintptr_t* addresses, uintptr_t* stack_pointers) {
  struct Walk {
    uintptr_t* addresses;
    uintptr_t* stack_pointers;
    size_t depth;
    uintptr_t first;
    size_t count = 0;
  } walk{addresses, stack_pointers, depth, caller.return_address};
  const ScopedBlockFork hold;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* argument) {
        auto& walk = *static_cast<Walk*>(argument);
        int interrupted = 0;
        const uintptr_t pc = _Unwind_GetIPInfo(context, &interrupted);
        if (pc == 0) return _URC_END_OF_STACK;
        if (walk.stack_pointers != nullptr) walk.stack_pointers[walk.count] = _Unwind_GetCFA(context);
        if (walk.count != 0 || pc == walk.first)
          walk.addresses[walk.count++] = interrupted != 0 ? pc : pc - 1;
        return walk.count > walk.depth ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &walk);
  if (walk.count == 0) addresses[walk.count++] = caller.return_address - 1;
  const size_t kept = std::min(walk.count, depth);
  return {{addresses, kept},
          {stack_pointers, stack_pointers != nullptr ? kept : 0},
          false,
          walk.count > depth,
          {},
          false};
}

}  // namespace cudaledger::preload
