// A user's extension that leaks, as a PyTorch operator and as a plain function. It needs no PyTorch header.
#include <cuda_runtime_api.h>

#include <cstdint>

extern "C" {

int aoti_torch_library_init_def(const char* name, const char* file, uint32_t line, void** library);
int aoti_torch_library_init_impl(const char* name, const char* key, const char* file, uint32_t line,
                                 void** library);
int aoti_torch_library_def(void* library, const char* schema);
int aoti_torch_library_impl(void* library, const char* name, void (*call)(uint64_t*, uint64_t, uint64_t));

int TakeScratch() {
  void* scratch = nullptr;
  return cudaMalloc(&scratch, 4096) == cudaSuccess ? 0 : 1;  // LEAK device_memory 5
}

int Register() {
  void* definitions = nullptr;
  void* kernels = nullptr;
  const auto call = [](uint64_t*, uint64_t, uint64_t) { TakeScratch(); };
  return aoti_torch_library_init_def("user", __FILE__, __LINE__, &definitions) ||
         aoti_torch_library_def(definitions, "scratch() -> ()") ||
         aoti_torch_library_init_impl("user", "CompositeExplicitAutograd", __FILE__, __LINE__, &kernels) ||
         aoti_torch_library_impl(kernels, "scratch", call);
}
}
