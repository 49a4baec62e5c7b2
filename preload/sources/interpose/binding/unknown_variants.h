// Stands in for versions of tracked calls that have no hook, so that only calling one is a gap.
#pragma once

#define CUDALEDGER_STUBS 64
#define CUDALEDGER_STUB_SIZE 16

#ifndef __ASSEMBLER__
namespace cudaledger::preload {

// A stub that notes a gap and then jumps to `function`, whatever its parameters are. If no stub is left, the
// gap is noted now and `function` is returned.
void* WatchUnknownVariant(const char* name, void* function);

}  // namespace cudaledger::preload
#endif
