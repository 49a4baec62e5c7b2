// Frames that call the next frame from a signal handler or on another stack.
#pragma once

#include "tests/unit/preload/unwind/frame_spec.h"

namespace cudaledger::preload::unwind_test {

// Call on each thread that uses the functions below.
void PrepareSpecialFrames();

int ThroughSignal(FrameSpec* frame);
int ThroughSignalOnAlternateStack(FrameSpec* frame);
// Interrupts a function that has no frame, and whose return address may be in a register.
int ThroughFault(FrameSpec* frame);
// At max_count one of these in a stack, since they share their memory.
int ThroughMakecontext(FrameSpec* frame);

}  // namespace cudaledger::preload::unwind_test
