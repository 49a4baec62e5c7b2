// How the simulated runtime's public functions reach the driver.
//
// The real static runtime's internal symbols begin with libcudart_static_, which is how a stack shows them
// to be the runtime's. So every function here is in such a namespace, and templates are always inlined.
#pragma once

#include <driver_types.h>

#include <cstdint>

namespace libcudart_static_sim {

enum Entry {
#define LOOK_UP(name, suffix, version) k_##name,
#define LOOK_UP_TWICE(name, suffix, version) k_##name, k_##name##_ptsz,
#include "tests/fake_cuda/runtime/driver_calls.inc"
#undef LOOK_UP
#undef LOOK_UP_TWICE
  kEntryCount
};

// Every argument that goes through here fits a register, so one signature serves all calls.
struct Arguments {
  uintptr_t words[8];
};

// Loads the driver, and refuses what the real runtime refuses without asking the driver.
cudaError_t Start();

// Also makes sure that the thread has a context.
cudaError_t Enter();

cudaError_t Forward(Entry entry, const Arguments& arguments);
void* AddressOf(Entry entry);
cudaError_t LoadKernels();
cudaError_t Resolve(const char* name, void** address, int version, uint64_t flags, void* status);

// Stores a failure for cudaGetLastError, and returns it.
cudaError_t SetLastError(int result);

// For the simulated libraries: the code that CudaSimFailNext armed for `name`, or 0.
int TakeFailure(const char* name);

template <typename Type>
[[gnu::always_inline]] inline uintptr_t Word(Type value) {
  return static_cast<uintptr_t>(value);
}

template <typename Type>
[[gnu::always_inline]] inline uintptr_t Word(Type* value) {
  return reinterpret_cast<uintptr_t>(value);
}

template <typename... Types>
[[gnu::always_inline]] inline cudaError_t Call(Entry entry, Types... arguments) {
  return Forward(entry, {{Word(arguments)...}});
}

}  // namespace libcudart_static_sim
