// A simulated cuFFT: handles are small integers, and a plan owns a work area and two modules.
#include <cuda_runtime_api.h>
#include <cufft.h>
#include <dlfcn.h>

#include <mutex>
#include <vector>

#include "tests/fake_cuda/runtime/internals.h"

namespace {

using libcudart_static_sim::TakeFailure;

// The first plan takes this much for tables, which stay until the library is unloaded.
constexpr size_t kTableBytes = 6920601;

struct Plan {
  bool in_use = false;
  bool made = false;
  bool allocates = true;
  void* work_area = nullptr;
  void* modules[2] = {};
};

// Like the real library, this one reaches some of the driver through plain dlsym.
struct Driver {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  int (*load_module)(void**,
                     const void*) = reinterpret_cast<decltype(load_module)>(dlsym(library,
                                                                                  "cuModuleLoadData"));
  int (*unload_module)(void*) = reinterpret_cast<decltype(unload_module)>(dlsym(library, "cuModuleUnload"));
  int (*free)(void*) = reinterpret_cast<decltype(free)>(dlsym(library, "cuMemFree_v2"));
  int (*get_context)(void**) = reinterpret_cast<decltype(get_context)>(dlsym(library, "cuCtxGetCurrent"));
  int (*set_context)(void*) = reinterpret_cast<decltype(set_context)>(dlsym(library, "cuCtxSetCurrent"));
};

const Driver& LoadedDriver() {
  static const Driver driver;
  return driver;
}

// Making a plan leaves a thread that had no context without one.
class BorrowedContext {
 public:
  BorrowedContext() { LoadedDriver().get_context(&earlier_); }
  BorrowedContext(const BorrowedContext&) = delete;
  BorrowedContext& operator=(const BorrowedContext&) = delete;
  ~BorrowedContext() {
    if (earlier_ == nullptr) LoadedDriver().set_context(nullptr);
  }

 private:
  void* earlier_ = nullptr;
};

std::mutex lock;
auto& plans = *new std::vector<Plan>(1);  // no plan has the handle 0
void* tables;

[[gnu::destructor]] void Unload() {
  if (tables != nullptr) LoadedDriver().free(tables);
}

Plan* Find(cufftHandle handle) {
  const bool known = handle > 0 && handle < static_cast<int>(plans.size()) && plans[handle].in_use;
  return known ? &plans[handle] : nullptr;
}

void Empty(Plan& plan) {
  if (plan.work_area != nullptr) cudaFree(plan.work_area);
  for (void* module : plan.modules) {
    if (module != nullptr) LoadedDriver().unload_module(module);
  }
  plan = {.in_use = true};
}

cufftResult Create(const char* api, cufftHandle* handle) {
  if (const int failure = TakeFailure(api)) return static_cast<cufftResult>(failure);
  const BorrowedContext context;
  if (libcudart_static_sim::Enter() != cudaSuccess) return CUFFT_INTERNAL_ERROR;
  const std::lock_guard guard(lock);
  cufftHandle lowest = 1;
  while (Find(lowest) != nullptr) ++lowest;
  if (lowest == static_cast<int>(plans.size())) plans.emplace_back();
  plans[lowest] = {.in_use = true};
  *handle = lowest;
  return CUFFT_SUCCESS;
}

cufftResult Make(const char* api, cufftHandle handle, long long points, size_t* work_size) {
  if (const int failure = TakeFailure(api)) return static_cast<cufftResult>(failure);
  const BorrowedContext context;
  if (libcudart_static_sim::Enter() != cudaSuccess) return CUFFT_INTERNAL_ERROR;
  const std::lock_guard guard(lock);
  Plan* plan = Find(handle);
  if (plan == nullptr || plan->made) return CUFFT_INVALID_PLAN;
  if (points <= 0) return CUFFT_INVALID_SIZE;
  const size_t bytes = points * sizeof(cufftComplex);
  plan->made = (tables != nullptr || cudaMalloc(&tables, kTableBytes) == cudaSuccess) &&
               LoadedDriver().load_module(&plan->modules[0], "forward") == 0 &&
               LoadedDriver().load_module(&plan->modules[1], "inverse") == 0 &&
               (!plan->allocates || cudaMalloc(&plan->work_area, bytes) == cudaSuccess);
  if (!plan->made) {
    Empty(*plan);
    return CUFFT_ALLOC_FAILED;
  }
  if (work_size != nullptr) *work_size = bytes;
  return CUFFT_SUCCESS;
}

cufftResult Destroy(const char* api, cufftHandle handle) {
  if (const int failure = TakeFailure(api)) return static_cast<cufftResult>(failure);
  const std::lock_guard guard(lock);
  Plan* plan = Find(handle);
  if (plan == nullptr) return CUFFT_INVALID_PLAN;
  libcudart_static_sim::Enter();
  Empty(*plan);
  plan->in_use = false;
  return CUFFT_SUCCESS;
}

cufftResult CreateAndMake(const char* api, cufftHandle* handle, long long points) {
  if (const cufftResult failure = Create(api, handle)) return failure;
  const cufftResult result = Make(api, *handle, points, nullptr);
  if (result != CUFFT_SUCCESS) Destroy(api, *handle);
  return result;
}

template <typename Size>
long long Points(int rank, const Size* sizes, long long batch) {
  for (int i = 0; i < rank; ++i) batch *= sizes[i];
  return batch;
}

}  // namespace

extern "C" {

cufftResult cufftCreate(cufftHandle* plan) { return Create(__func__, plan); }
cufftResult cufftDestroy(cufftHandle plan) { return Destroy(__func__, plan); }

cufftResult cufftPlan1d(cufftHandle* plan, int x, cufftType, int batch) {
  return CreateAndMake(__func__, plan, 1LL * x * batch);
}

cufftResult cufftPlan2d(cufftHandle* plan, int x, int y, cufftType) {
  return CreateAndMake(__func__, plan, 1LL * x * y);
}

cufftResult cufftPlan3d(cufftHandle* plan, int x, int y, int z, cufftType) {
  return CreateAndMake(__func__, plan, 1LL * x * y * z);
}

cufftResult cufftPlanMany(cufftHandle* plan, int rank, int* sizes, int*, int, int, int*, int, int, cufftType,
                          int batch) {
  return CreateAndMake(__func__, plan, Points(rank, sizes, batch));
}

cufftResult cufftMakePlan1d(cufftHandle plan, int x, cufftType, int batch, size_t* work_size) {
  return Make(__func__, plan, 1LL * x * batch, work_size);
}

cufftResult cufftMakePlan2d(cufftHandle plan, int x, int y, cufftType, size_t* work_size) {
  return Make(__func__, plan, 1LL * x * y, work_size);
}

cufftResult cufftMakePlan3d(cufftHandle plan, int x, int y, int z, cufftType, size_t* work_size) {
  return Make(__func__, plan, 1LL * x * y * z, work_size);
}

cufftResult cufftMakePlanMany(cufftHandle plan, int rank, int* sizes, int*, int, int, int*, int, int,
                              cufftType, int batch, size_t* work_size) {
  return Make(__func__, plan, Points(rank, sizes, batch), work_size);
}

cufftResult cufftMakePlanMany64(cufftHandle plan, int rank, long long* sizes, long long*, long long,
                                long long, long long*, long long, long long, cufftType, long long batch,
                                size_t* work_size) {
  return Make(__func__, plan, Points(rank, sizes, batch), work_size);
}

cufftResult cufftXtMakePlanMany(cufftHandle plan, int rank, long long* sizes, long long*, long long,
                                long long, cudaDataType, long long*, long long, long long, cudaDataType,
                                long long batch, size_t* work_size, cudaDataType execution_type) {
  // The last of fourteen arguments is the first that a wrapper with the wrong signature would lose.
  if (execution_type != CUDA_C_32F && execution_type != CUDA_C_64F) return CUFFT_INVALID_TYPE;
  return Make(__func__, plan, Points(rank, sizes, batch), work_size);
}

cufftResult cufftSetAutoAllocation(cufftHandle handle, int allocates) {
  const std::lock_guard guard(lock);
  Plan* plan = Find(handle);
  if (plan == nullptr) return CUFFT_INVALID_PLAN;
  plan->allocates = allocates != 0;
  return CUFFT_SUCCESS;
}
}
