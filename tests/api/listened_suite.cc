// A suite for the listener, on the simulated driver or a GPU. Exactly the tests named Leaks... must fail.
#include <cuda_runtime_api.h>
#include <cudaledger/gtest_listener.h>
#include <cufft.h>

#include <thread>

#include "tests/sim/prototypes.h"

// The simulated libraries compute nothing, and so lack these.
extern "C" __attribute__((weak)) int cublasSgemm_v2(LibraryHandle*, int, int, int, int, int, const float*,
                                                    const float*, int, const float*, int, const float*,
                                                    float*, int);
#pragma weak cufftExecC2C

CUDALEDGER_CHECK_EACH_TEST();

namespace {

constexpr int kSide = 256;
constexpr size_t kMatrixBytes = sizeof(float) * kSide * kSide;

template <class Element = float>
Element* Allocate(size_t bytes = kMatrixBytes) {
  void* memory = nullptr;
  EXPECT_EQ(cudaMalloc(&memory, bytes), cudaSuccess);
  return static_cast<Element*>(memory);
}

void Multiply(LibraryHandle* blas) {
  float *in = Allocate(), *out = Allocate();
  const float one = 1;
  if (cublasSgemm_v2 != nullptr) {
    EXPECT_EQ(cublasSgemm_v2(blas, 0, 0, kSide, kSide, kSide, &one, in, kSide, in, kSide, &one, out, kSide),
              0);
  }
  cudaFree(in);
  cudaFree(out);
}

cufftHandle Transform(int points) {
  cufftHandle plan = 0;
  EXPECT_EQ(cufftPlan1d(&plan, points, CUFFT_C2C, 1), CUFFT_SUCCESS);
  auto* data = Allocate<cufftComplex>(points * sizeof(cufftComplex));
  if (cufftExecC2C != nullptr) {
    EXPECT_EQ(cufftExecC2C(plan, data, data, CUFFT_FORWARD), CUFFT_SUCCESS);
  }
  cudaFree(data);
  return plan;
}

TEST(FirstUse, OfTheRuntime) { EXPECT_EQ(cudaFree(Allocate()), cudaSuccess); }
TEST(FirstUse, OfCufft) { EXPECT_EQ(cufftDestroy(Transform(1 << 20)), CUFFT_SUCCESS); }
TEST(FirstUse, OfCublas) {
  LibraryHandle* blas = nullptr;
  ASSERT_EQ(cublasCreate_v2(&blas), 0);
  Multiply(blas);
  EXPECT_EQ(cublasDestroy_v2(blas), 0);
}

TEST(Plain, LeaksABuffer) { Allocate(1000); }
TEST(Plain, FollowsALeak) { EXPECT_EQ(cudaFree(Allocate(1000)), cudaSuccess); }
TEST(Plain, LeaksAPlan) { Transform(4096); }
TEST(Plain, LeaksAHandle) {
  LibraryHandle* blas = nullptr;
  ASSERT_EQ(cublasCreate_v2(&blas), 0);
}
TEST(Plain, LeaksAnEventOnAThread) {
  cudaEvent_t event = nullptr;
  std::thread([&] { cudaEventCreate(&event); }).join();
}
TEST(Plain, KeepsACache) {
  const cudaledger::KeepScope keep("a cache");
  EXPECT_NE(Allocate(), nullptr);
}

TEST(OwnContext, LeaksIntoIt) {
  CUcontext context = nullptr;
  ASSERT_EQ(cuInit(0), CUDA_SUCCESS);
  ASSERT_EQ(cuCtxCreate_v2(&context, 0, 0), CUDA_SUCCESS);
  CUdeviceptr memory = 0;
  EXPECT_EQ(cuMemAlloc(&memory, 1000), CUDA_SUCCESS);
  cuCtxDestroy(context);
}

class SharedHandle : public testing::Test {
 protected:
  static void SetUpTestSuite() { ASSERT_EQ(cublasCreate_v2(&blas_), 0); }
  static void TearDownTestSuite() { cublasDestroy_v2(blas_); }
  ~SharedHandle() override { cudaFree(scratch_); }

  static inline LibraryHandle* blas_ = nullptr;
  float* scratch_ = Allocate();
};

TEST_F(SharedHandle, Multiplies) { Multiply(blas_); }
TEST_F(SharedHandle, LeaksAStream) {
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreate(&stream), cudaSuccess);
}
TEST_F(SharedHandle, TransformsAnotherSize) { EXPECT_EQ(cufftDestroy(Transform(1000)), CUFFT_SUCCESS); }

}  // namespace
