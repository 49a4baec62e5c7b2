// A device and a host generator of cuRAND are forgotten.
// LINK: -lcurand
#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/scenario.h"

int main() {
  LibraryHandle* generator;
  // EXPECT kind=curand_generator status=unreleased api=curandCreateGenerator count=1
  OK(curandCreateGenerator(&generator, kCurandPseudoDefault));
  FIX(curandDestroyGenerator(generator));
  // EXPECT kind=curand_generator status=unreleased api=curandCreateGeneratorHost count=1
  OK(curandCreateGeneratorHost(&generator, kCurandPseudoDefault));
  FIX(curandDestroyGenerator(generator));
}
