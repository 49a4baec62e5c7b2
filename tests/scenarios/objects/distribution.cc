// A cuRAND distribution is forgotten. Its first argument is no word.
// LINK: -lcurand
// BUILDS: static
#include <cuda_runtime_api.h>

#include "tests/fake_cuda/library_objects.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cudaFree(nullptr));
  void* distribution;
  // EXPECT kind=library_object object_type=curandDiscreteDistribution_t count=1 owned_bytes>=1
  OK(curandCreatePoissonDistribution(4.5, &distribution));
  FIX(curandDestroyDistribution(distribution));
}
