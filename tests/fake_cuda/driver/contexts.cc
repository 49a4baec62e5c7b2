// Simulates ordinary, primary and green contexts, and each thread's stack of current ones.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <vector>

#include "tests/fake_cuda/driver/calls.h"
#include "tests/fake_cuda/driver/process.h"
#include "tests/fake_cuda/private_table.h"

namespace cudasim {
namespace {

constexpr size_t kContextCost = size_t{524} << 20;
constexpr int kMaxStackDepth = 1024;

constexpr size_t kFirstStackSize = 1024;

struct Context {
  int device;
  bool active;
  int users;     // attachments of an ordinary context; retains and green contexts of a primary one
  Handle green;  // the green context that this handle stands for, if any
  size_t stack_size = kFirstStackSize;
};

struct Device {
  Handle primary;
  int retains;
  int active_contexts;
};

auto& contexts = *new std::map<Handle, Context>;
Device devices[kDeviceCount];
auto& host_costs = *new std::vector<void*>;
auto& mapped_costs = *new std::vector<void*>;

// Element 0 stays null, for a thread with no context.
thread_local Handle stack[kMaxStackDepth];
thread_local int depth;

// The real driver maps its device files, which the kernel counts as it does any other file.
void* MapFromFile(size_t bytes) {
  const int file = open("/var/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (ftruncate(file, static_cast<off_t>(bytes)) != 0) Crash("no file could be made in /var/tmp");
  void* pages = mmap(nullptr, bytes, PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0);
  close(file);
  return pages;
}

CUresult Activate(int device) {
  if (devices[device].active_contexts >= MaxContexts() || FreeBytes(device) < kContextCost) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  ++devices[device].active_contexts;
  Memory(device).used_by_process += kContextCost;
  if (ContextMappedBytes() != 0) mapped_costs.push_back(MapFromFile(ContextMappedBytes()));
  if (ContextHostBytes() != 0) {
    host_costs.push_back(mmap(nullptr, ContextHostBytes(), PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));
  }
  return CUDA_SUCCESS;
}

// Every thread that the device can hold gets a stack.
void SetStackSize(Context& context, size_t bytes) {
  Memory(context.device).used_by_process +=
      (bytes - context.stack_size) * kMultiprocessors * kThreadsPerMultiprocessor;
  context.stack_size = bytes;
}

void Deactivate(Handle handle) {
  Context& context = contexts.at(handle);
  if (!context.active) return;
  context.active = false;
  SetStackSize(context, kFirstStackSize);
  --devices[context.device].active_contexts;
  Memory(context.device).used_by_process -= kContextCost;
  if (!mapped_costs.empty()) {
    munmap(mapped_costs.back(), ContextMappedBytes());
    mapped_costs.pop_back();
  }
  if (!host_costs.empty()) {
    munmap(host_costs.back(), ContextHostBytes());
    host_costs.pop_back();
  }
  ReclaimContents(handle);
}

CUresult UsePrimary(int device) {
  if (!IsDevice(device)) return CUDA_ERROR_INVALID_DEVICE;
  Handle& primary = devices[device].primary;
  if (primary == 0) {
    CUDASIM_TRY(NewHandle(&primary, Kind::kInternal, {}));
    contexts[primary] = {.device = device, .active = false, .users = 0, .green = 0};
  }
  Context& context = contexts.at(primary);
  if (!context.active) CUDASIM_TRY(Activate(device));
  context.active = true;
  ++context.users;
  return CUDA_SUCCESS;
}

void LeavePrimary(int device) {
  if (--contexts.at(devices[device].primary).users == 0) Deactivate(devices[device].primary);
}

}  // namespace

CUresult OwnerIn(Handle handle, Owner* owner) {
  if (handle == 0) return CUDA_ERROR_INVALID_CONTEXT;
  const auto found = contexts.find(handle);
  if (found == contexts.end() || !found->second.active) return CUDA_ERROR_CONTEXT_IS_DESTROYED;
  const Context& context = found->second;
  *owner = {context.green != 0 ? devices[context.device].primary : handle, context.device};
  return CUDA_SUCCESS;
}

CUresult CurrentOwner(Owner* owner) { return OwnerIn(stack[depth], owner); }

CUresult CtxGetLimit(size_t* value, CUlimit limit) {
  Owner owner;
  CUDASIM_TRY(CurrentOwner(&owner));
  if (limit != CU_LIMIT_STACK_SIZE) return CUDA_ERROR_UNSUPPORTED_LIMIT;
  *value = contexts.at(owner.context).stack_size;
  return CUDA_SUCCESS;
}

CUresult CtxSetLimit(CUlimit limit, size_t value) {
  Owner owner;
  CUDASIM_TRY(CurrentOwner(&owner));
  if (limit != CU_LIMIT_STACK_SIZE) return CUDA_ERROR_UNSUPPORTED_LIMIT;
  SetStackSize(contexts.at(owner.context), value);
  return CUDA_SUCCESS;
}

Handle GreenContextOf(Handle context) { return contexts.at(context).green; }

int PrimaryDevice(Handle context, bool* active) {
  for (int device = 0; device < kDeviceCount; ++device) {
    if (context == 0 || devices[device].primary != context) continue;
    *active = contexts.at(context).active;
    return device;
  }
  return -1;
}

CUresult CtxCreate(Handle* context, unsigned, int device) {
  if (!IsDevice(device)) return CUDA_ERROR_INVALID_DEVICE;
  if (context == nullptr) return CUDA_ERROR_INVALID_VALUE;
  CUDASIM_TRY(Activate(device));
  CUDASIM_TRY(NewHandle(context, Kind::kContext, {.device = device}));
  contexts[*context] = {.device = device, .active = true, .users = 1, .green = 0};
  return CtxPushCurrent(*context);
}

CUresult CtxCreateWithAffinity(Handle* context, void*, int, unsigned flags, int device) {
  return CtxCreate(context, flags, device);
}

CUresult CtxCreateWithParams(Handle* context, void*, unsigned flags, int device) {
  return CtxCreate(context, flags, device);
}

CUresult CtxDestroy(Handle context) {
  if (Find(context, Kind::kContext) == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  Deactivate(context);
  contexts.erase(context);
  Remove(context);
  if (stack[depth] == context) --depth;
  return CUDA_SUCCESS;
}

CUresult CtxAttach(Handle* context, unsigned) {
  if (Find(stack[depth], Kind::kContext) == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  *context = stack[depth];
  ++contexts.at(*context).users;
  return CUDA_SUCCESS;
}

CUresult CtxDetach(Handle context) {
  if (context != stack[depth] || Find(context, Kind::kContext) == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  return --contexts.at(context).users == 0 ? CtxDestroy(context) : CUDA_SUCCESS;
}

CUresult CtxPushCurrent(Handle context) {
  if (!contexts.contains(context)) return CUDA_ERROR_INVALID_CONTEXT;
  if (depth + 1 < kMaxStackDepth) ++depth;
  stack[depth] = context;
  return CUDA_SUCCESS;
}

CUresult CtxPopCurrent(Handle* context) {
  if (depth == 0) return CUDA_ERROR_INVALID_CONTEXT;
  if (context != nullptr) *context = stack[depth];
  --depth;
  return CUDA_SUCCESS;
}

CUresult CtxSetCurrent(Handle context) {
  if (context != 0 && !contexts.contains(context)) return CUDA_ERROR_INVALID_CONTEXT;
  if (depth > 0) --depth;
  return context != 0 ? CtxPushCurrent(context) : CUDA_SUCCESS;
}

CUresult CtxGetCurrent(Handle* context) {
  *context = stack[depth];
  return CUDA_SUCCESS;
}

CUresult CtxGetDeviceOf(int* device, Handle context) {
  Owner owner;
  CUDASIM_TRY(OwnerIn(context != 0 ? context : stack[depth], &owner));
  *device = owner.device;
  return CUDA_SUCCESS;
}

CUresult CtxGetDevice(int* device) { return CtxGetDeviceOf(device, 0); }

CUresult PrimaryCtxRetain(Handle* context, int device) {
  CUDASIM_TRY(UsePrimary(device));
  ++devices[device].retains;
  ++Live(Kind::kPrimaryContext).count;
  *context = devices[device].primary;
  return CUDA_SUCCESS;
}

CUresult PrimaryCtxRelease(int device) {
  if (!IsDevice(device)) return CUDA_ERROR_INVALID_DEVICE;
  if (devices[device].retains == 0) return CUDA_ERROR_INVALID_CONTEXT;
  --devices[device].retains;
  --Live(Kind::kPrimaryContext).count;
  LeavePrimary(device);
  return CUDA_SUCCESS;
}

// The retain count and the handle's value survive a reset.
CUresult PrimaryCtxReset(int device) {
  if (!IsDevice(device)) return CUDA_ERROR_INVALID_DEVICE;
  if (devices[device].primary != 0) Deactivate(devices[device].primary);
  return CUDA_SUCCESS;
}

CUresult PrimaryCtxGetState(int device, unsigned* flags, int* active) {
  if (!IsDevice(device)) return CUDA_ERROR_INVALID_DEVICE;
  *flags = 0;
  *active = devices[device].primary != 0 && contexts.at(devices[device].primary).active;
  return CUDA_SUCCESS;
}

CUresult DeviceGetDevResource(int device, void*, int) {
  return IsDevice(device) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult DevResourceGenerateDesc(Handle* description, void* resources, unsigned) {
  *description = reinterpret_cast<Handle>(resources);
  return CUDA_SUCCESS;
}

CUresult DevSmResourceSplitByCount(void*, unsigned* groups, const void*, void*, unsigned, unsigned) {
  *groups = 1;
  return CUDA_SUCCESS;
}

// A green context keeps the primary one alive, without a retain that the program could release.
CUresult GreenCtxCreate(Handle* green, Handle, int device, unsigned) {
  CUDASIM_TRY(UsePrimary(device));
  CUDASIM_TRY(NewHandle(green, Kind::kGreenContext, {.device = device}));
  Handle context = 0;
  CUDASIM_TRY(NewHandle(&context, Kind::kInternal, {}));
  contexts[context] = {.device = device, .active = true, .users = 1, .green = *green};
  return CUDA_SUCCESS;
}

CUresult CtxFromGreenCtx(Handle* context, Handle green) {
  for (const auto& [handle, candidate] : contexts) {
    if (green == 0 || candidate.green != green) continue;
    *context = handle;
    return CUDA_SUCCESS;
  }
  return CUDA_ERROR_INVALID_CONTEXT;
}

CUresult GreenCtxDestroy(Handle green) {
  Handle context = 0;
  CUDASIM_TRY(CtxFromGreenCtx(&context, green));
  LeavePrimary(contexts.at(context).device);
  // Its streams live on and still name `context`, so that value is never given out again.
  contexts.erase(context);
  Remove(green);
  return CUDA_SUCCESS;
}

}  // namespace cudasim
