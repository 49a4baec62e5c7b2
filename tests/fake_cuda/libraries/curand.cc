// A simulated cuRAND.
#include "tests/fake_cuda/libraries/library_handle.h"

int curandCreateGenerator(LibraryHandle** generator, int) {
  return cudasim::CreateHandle("curandCreateGenerator", generator, {.buffer_sizes = {192 << 10}});
}

int curandCreateGeneratorHost(LibraryHandle** generator, int) {
  return cudasim::CreateHandle("curandCreateGeneratorHost", generator, {});
}

int curandDestroyGenerator(LibraryHandle* generator) {
  return cudasim::DestroyHandle("curandDestroyGenerator", generator);
}
