// The part of XLA's plugin interface, PJRT, that is needed to follow its buffers. Within major version 0, its
// table of functions and their structures of arguments are only ever appended to.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cudaledger::preload::pjrt {

inline constexpr int kMajorVersion = 0;
inline constexpr int kOldestMinorVersion = 40;
inline constexpr int kResourceExhausted = 8;

// Every function takes one structure, and returns an error or null.
using Function = void*(void* arguments);

// The places of functions in the table.
enum Slot : uint8_t {
  kErrorDestroy = 0,
  kErrorMessage = 1,
  kErrorCode = 2,
  kEventDestroy = 5,
  kEventIsReady = 6,
  kEventError = 7,
  kCompile = 20,
  kBufferFromHost = 22,
  kDeviceOrdinal = 31,
  kDeviceMemoryStats = 34,
  kMemoryKind = 36,
  kExecutableDestroy = 40,
  kExecutableOutputCount = 44,
  kLoadedExecutableDestroy = 50,
  kLoadedExecutableGetExecutable = 51,
  kExecute = 55,
  kBufferDestroy = 58,
  kBufferSize = 64,
  kBufferDevice = 65,
  kBufferMemory = 66,
  kBufferDelete = 67,
  kBufferIsDeleted = 68,
  kBufferCopyToDevice = 69,
  kBufferReadyEvent = 72,
  kBufferUnsafePointer = 73,
  kBufferCopyToMemory = 92,
  kTransferRetrieveBuffer = 104,
};

struct Table {
  size_t size;
  void* extensions;
  size_t version_size;
  void* version_extensions;
  int major_version;
  int minor_version;
  Function* functions[1024];  // As many as `size` has room for.
};

// Most structures hold the object that the call is about, and then its results.
struct Arguments {
  size_t size;
  void* extensions;
  uintptr_t object;
  uintptr_t words[29];
};
// Where in `words` a new buffer is returned.
inline constexpr size_t kBufferFromHostResult = 11;
inline constexpr size_t kCopyResult = 1;
// And the results of kDeviceMemoryStats. All but the first are followed by whether they are known.
inline constexpr size_t kBytesInUse = 0;
inline constexpr size_t kLargestFreeBlock = 15;
inline constexpr size_t kPoolBytes = 17;

struct ExecuteArguments {
  size_t size;
  void* extensions;
  uintptr_t executable;
  void* options;
  const uintptr_t* const* inputs;  // For each device.
  size_t device_count;
  size_t input_count;
  const uintptr_t* const* outputs;
};

}  // namespace cudaledger::preload::pjrt
