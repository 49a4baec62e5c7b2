// Loads the driver, retains primary contexts and releases them, as the runtime of CUDASIM_VERSION does.
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <pthread.h>

#include <cstdio>
#include <cstdlib>

#include "tests/fake_cuda/private_table.h"
#include "tests/fake_cuda/runtime/internals.h"

namespace libcudart_static_sim {

using cudasim::kDeviceCount;

// CUDA 11's resolver lacks the last parameter, and ignores it.
using Resolver = int (*)(const char* name, void** address, int version, uint64_t flags, void* status);

struct Device {
  CUcontext primary;
  bool retained;  // a reset clears this, but the runtime still releases only once
};

static pthread_once_t load_once = PTHREAD_ONCE_INIT;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int load_result = cudaErrorInsufficientDriver;
static void* driver;
static Resolver resolver;
static void* entries[kEntryCount];
static const cudasim::PrivateTable* private_table;
static bool unloading;
static Device devices[kDeviceCount];
static void* kernels;
static thread_local int chosen_device;
static thread_local cudaError_t last_error;

constexpr bool kHasLibraries = CUDASIM_VERSION >= 12000;

[[gnu::noinline]] static int Invoke(Entry entry, const Arguments& arguments) {
  using W = uintptr_t;
  if (entries[entry] == nullptr) return cudaErrorCallRequiresNewerDriver;
  const W* w = arguments.words;
  const auto function = reinterpret_cast<int (*)(W, W, W, W, W, W, W, W)>(entries[entry]);
  return function(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]);
}

static void LookUp(Entry entry, const char* name, const char* suffix, int version, bool per_thread) {
  if (version > CUDASIM_VERSION) return;
  if (resolver != nullptr) {
    resolver(name, &entries[entry], version, per_thread ? 2 : 0, nullptr);
    return;
  }
  char symbol[64];
  std::snprintf(symbol, sizeof symbol, "%s%s%s", name, suffix, per_thread ? "_ptsz" : "");
  entries[entry] = dlsym(driver, symbol);
}

// The resolver from dlsym is only used to ask for itself; the answer serves all other look-ups.
static bool FindResolver() {
  const char* symbol = CUDASIM_VERSION >= 12000 ? "cuGetProcAddress_v2" : "cuGetProcAddress";
  const auto first = reinterpret_cast<Resolver>(dlsym(driver, symbol));
  if (first == nullptr) return false;
  void* answer = nullptr;
  first("", &answer, 0, 0, nullptr);
  first("cuInit", &answer, 2000, 0, nullptr);
  first("cuGetProcAddress", &answer, 11030, 0, nullptr);
  if (CUDASIM_VERSION >= 12000) first("cuGetProcAddress", &answer, 12000, 0, nullptr);
  resolver = reinterpret_cast<Resolver>(answer);
  return resolver != nullptr;
}

static void BeginUnloading() { __atomic_store_n(&unloading, true, __ATOMIC_RELAXED); }

static void Load() {
  driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == nullptr || (CUDASIM_VERSION >= 11030 && !FindResolver())) return;
#define LOOK_UP(name, suffix, version) LookUp(k_##name, #name, suffix, version, false);
#define LOOK_UP_TWICE(name, suffix, version)       \
  LookUp(k_##name, #name, suffix, version, false); \
  LookUp(k_##name##_ptsz, #name, suffix, (version) < 7000 ? 7000 : (version), true);
#include "tests/fake_cuda/runtime/driver_calls.inc"
  load_result = Invoke(k_cuInit, {});
  if (load_result != 0) return;
  static constexpr CUuuid kTableId = {"cudasim"};
  load_result = Invoke(k_cuGetExportTable, {{Word(&private_table), Word(&kTableId)}});
  // Destructors of globals made before this point find the runtime gone.
  std::atexit(BeginUnloading);
}

// At exit this runs after the driver has shut down; when a plugin is unloaded, the calls succeed.
[[gnu::destructor(101)]] static void Unload() {
  if (kernels != nullptr) Invoke(kHasLibraries ? k_cuLibraryUnload : k_cuModuleUnload, {{Word(kernels)}});
  for (int device = 0; device < kDeviceCount; ++device) {
    if (devices[device].primary != nullptr) Invoke(k_cuDevicePrimaryCtxRelease, {{Word(device)}});
  }
}

[[gnu::noinline]] static int BindPrimary(int index) {
  pthread_mutex_lock(&lock);
  Device& device = devices[index];
  bool active = false;
  private_table->primary_device(device.primary, &active);
  int result = 0;
  if (!device.retained || !active) {
    result = Invoke(k_cuDevicePrimaryCtxRetain, {{Word(&device.primary), Word(index)}});
    __atomic_store_n(&device.retained, result == 0, __ATOMIC_RELEASE);
  }
  if (result == 0) result = Invoke(k_cuCtxSetCurrent, {{Word(device.primary)}});
  pthread_mutex_unlock(&lock);
  return result;
}

cudaError_t SetLastError(int result) {
  if (result != 0) last_error = static_cast<cudaError_t>(result);
  return static_cast<cudaError_t>(result);
}

cudaError_t Start() {
  pthread_once(&load_once, Load);
  if (load_result != 0) return SetLastError(load_result);
  if (__atomic_load_n(&unloading, __ATOMIC_RELAXED)) return SetLastError(cudaErrorCudartUnloading);
  return SetLastError(private_table->in_host_callback() ? cudaErrorNotPermitted : cudaSuccess);
}

cudaError_t Enter() {
  if (const cudaError_t error = Start()) return error;
  CUcontext current = nullptr;
  if (const int failure = Invoke(k_cuCtxGetCurrent, {{Word(&current)}})) return SetLastError(failure);
  if (current == nullptr) return SetLastError(BindPrimary(chosen_device));
  bool active = false;
  const int device = private_table->primary_device(current, &active);
  if (device < 0 || (active && __atomic_load_n(&devices[device].retained, __ATOMIC_ACQUIRE))) {
    return cudaSuccess;
  }
  return SetLastError(BindPrimary(device));
}

cudaError_t Forward(Entry entry, const Arguments& arguments) {
  // The real runtime makes this call before it has a context, and binds one only when the driver refuses.
  if ((entry == k_cuMemAllocAsync || entry == k_cuMemAllocAsync_ptsz) && Start() == cudaSuccess) {
    const int result = Invoke(entry, arguments);
    if (result != CUDA_ERROR_INVALID_CONTEXT && result != CUDA_ERROR_CONTEXT_IS_DESTROYED)
      return SetLastError(result);
  }
  if (const cudaError_t error = Enter()) return error;
  return SetLastError(Invoke(entry, arguments));
}

void* AddressOf(Entry entry) { return entries[entry]; }

int TakeFailure(const char* name) { return Start() == cudaSuccess ? private_table->take_failure(name) : 0; }

cudaError_t LoadKernels() {
  if (const cudaError_t error = Enter()) return error;
  pthread_mutex_lock(&lock);
  const Entry load = kHasLibraries ? k_cuLibraryLoadData : k_cuModuleLoadFatBinary;
  const int result = kernels == nullptr ? Invoke(load, {{Word(&kernels), Word("kernels")}}) : 0;
  pthread_mutex_unlock(&lock);
  return SetLastError(result);
}

cudaError_t Resolve(const char* name, void** address, int version, uint64_t flags, void* status) {
  if (const cudaError_t error = Start()) return error;
  if (resolver == nullptr) return SetLastError(cudaErrorNotSupported);
  return SetLastError(resolver(name, address, version != 0 ? version : CUDASIM_VERSION, flags, status));
}

extern "C" {

cudaError_t cudaSetDevice(int device) {
  if (const cudaError_t error = Start()) return error;
  if (device < 0 || device >= kDeviceCount) return SetLastError(cudaErrorInvalidDevice);
  chosen_device = device;
  return SetLastError(BindPrimary(device));
}

cudaError_t cudaGetDevice(int* device) {
  if (const cudaError_t error = Start()) return error;
  if (Invoke(k_cuCtxGetDevice, {{Word(device)}}) != 0) *device = chosen_device;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  if (const cudaError_t error = Start()) return error;
  return SetLastError(Invoke(k_cuDeviceGetCount, {{Word(count)}}));
}

cudaError_t cudaDeviceReset() {
  int device = 0;
  if (const cudaError_t error = cudaGetDevice(&device)) return error;
  pthread_mutex_lock(&lock);
  const int result = Invoke(k_cuDevicePrimaryCtxReset, {{Word(device)}});
  if (result == 0) __atomic_store_n(&devices[device].retained, false, __ATOMIC_RELEASE);
  if (result == 0 && !kHasLibraries) kernels = nullptr;
  pthread_mutex_unlock(&lock);
  return SetLastError(result);
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  *version = CUDASIM_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetLastError() {
  const cudaError_t error = last_error;
  last_error = cudaSuccess;
  return error;
}
}

}  // namespace libcudart_static_sim
