// Turns each row of entry_points.inc into an exported symbol, and answers cuGetProcAddress from those rows.
//
// This is the only file that differs between the simulated versions (CUDASIM_VERSION).
#include <cstring>
#include <tuple>

#include "tests/fake_cuda/driver/calls.h"
#include "tests/fake_cuda/driver/process.h"

namespace cudasim {
namespace {

CUresult DriverGetVersion(int* version) {
  *version = CUDASIM_VERSION;
  return CUDA_SUCCESS;
}

#if CUDASIM_VERSION >= 11040
CUresult GetProcAddressAndStatus(const char* name, void** address, int version, uint64_t flags, int* status);

CUresult GetProcAddress(const char* name, void** address, int version, uint64_t flags) {
  CUDASIM_TRY(GetProcAddressAndStatus(name, address, version, flags, nullptr));
  return *address != nullptr ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}
#endif

template <typename... Parameters>
std::tuple<Parameters...> ParametersOf(CUresult (*)(Parameters...));

template <auto kFunction, int kIndex>
using Parameter = std::tuple_element_t<kIndex, decltype(ParametersOf(kFunction))>;

class Lock {
 public:
  explicit Lock(CallMode mode) : held_(mode == CallMode::kLocked) {
    if (held_) DriverLock().lock();
  }
  ~Lock() {
    if (held_) DriverLock().unlock();
  }

 private:
  const bool held_;
};

}  // namespace

#define PARAMETERS_0(f)
#define PARAMETERS_1(f) Parameter<f, 0> a0
#define PARAMETERS_2(f) PARAMETERS_1(f), Parameter<f, 1> a1
#define PARAMETERS_3(f) PARAMETERS_2(f), Parameter<f, 2> a2
#define PARAMETERS_4(f) PARAMETERS_3(f), Parameter<f, 3> a3
#define PARAMETERS_5(f) PARAMETERS_4(f), Parameter<f, 4> a4
#define PARAMETERS_6(f) PARAMETERS_5(f), Parameter<f, 5> a5
#define ARGUMENTS_0
#define ARGUMENTS_1 a0
#define ARGUMENTS_2 a0, a1
#define ARGUMENTS_3 a0, a1, a2
#define ARGUMENTS_4 a0, a1, a2, a3
#define ARGUMENTS_5 a0, a1, a2, a3, a4
#define ARGUMENTS_6 a0, a1, a2, a3, a4, a5

// Names are only ever pasted or quoted, because cuda.h defines many of them as macros.
#define ENTRY(name, suffix, since, count, function) \
  EXPORT(name##suffix##_, #name, #suffix, since, count, function, kLocked, false)
#define MODE_ENTRY(name, suffix, since, count, function, mode) \
  EXPORT(name##suffix##_, #name, #suffix, since, count, function, mode, false)
#define STREAM_ENTRY(name, suffix, since, count, function)                        \
  EXPORT(name##suffix##_, #name, #suffix, since, count, function, kLocked, false) \
  EXPORT(name##suffix##_ptsz_, #name, #suffix "_ptsz", since, count, function, kLocked, true)

#define EXPORT(id, name, suffix, since, count, function, mode, per_thread) \
  CUresult id(PARAMETERS_##count(function)) __asm__(name suffix);          \
  CUresult id(PARAMETERS_##count(function)) {                              \
    CUDASIM_TRY(CheckCallAllowed(name, CallMode::mode, per_thread));       \
    const Lock lock(CallMode::mode);                                       \
    return function(ARGUMENTS_##count);                                    \
  }
#include "tests/fake_cuda/driver/entry_points.inc"
#undef EXPORT

#if CUDASIM_VERSION >= 11040
namespace {

struct Row {
  const char* name;
  int since;
  bool per_thread;
  void* address;
};

#define EXPORT(id, name, suffix, since, count, function, mode, per_thread) \
  {name, since, per_thread, reinterpret_cast<void*>(id)},
const Row kRows[] = {
#include "tests/fake_cuda/driver/entry_points.inc"
};

// Like the real five-argument resolver, this succeeds with a null address for a name it does not know.
CUresult GetProcAddressAndStatus(const char* name, void** address, int version, uint64_t flags, int* status) {
  if (name == nullptr || address == nullptr || version > CUDASIM_VERSION) return CUDA_ERROR_INVALID_VALUE;
  const bool per_thread = (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0;
  const Row* best = nullptr;
  int outcome = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  for (const Row& row : kRows) {
    if (std::strcmp(row.name, name) != 0) continue;
    outcome = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
    if (row.since > version || (row.per_thread && !per_thread)) continue;
    if (best == nullptr || row.since >= best->since) best = &row;
  }
  *address = best != nullptr ? best->address : nullptr;
  if (status != nullptr) *status = best != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : outcome;
  return CUDA_SUCCESS;
}

}  // namespace
#endif

}  // namespace cudasim
