// OpenGL and EGL objects stay registered, as in a camera program that registers every frame.
// ONLY: simulated
// LINK: -lcuda
// CUDA: 10.0
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/scenario.h"

constexpr unsigned kGlTexture2d = 0x0DE1;

int main() {
  char egl_object = 0;
  cudaGraphicsResource_t frame;
  for (int i = 0; i < 3; ++i) {
    // EXPECT kind=graphics_resource status=unreleased api=cudaGraphicsEGLRegisterImage count=3
    OK(cudaGraphicsEGLRegisterImage(&frame, &egl_object, 0));
    FIX(cudaGraphicsUnregisterResource(frame));
  }
  // EXPECT kind=graphics_resource status=unreleased api=cudaGraphicsGLRegisterBuffer count=1
  OK(cudaGraphicsGLRegisterBuffer(&frame, 1, 0));
  FIX(cudaGraphicsUnregisterResource(frame));

  CUgraphicsResource resource;
  // EXPECT kind=graphics_resource status=unreleased api=cuGraphicsGLRegisterBuffer count=1
  OK(cuGraphicsGLRegisterBuffer(&resource, 2, 0));
  FIX(cuGraphicsUnregisterResource(resource));
  // EXPECT kind=graphics_resource status=unreleased api=cuGraphicsGLRegisterImage count=1
  OK(cuGraphicsGLRegisterImage(&resource, 3, kGlTexture2d, 0));
  FIX(cuGraphicsUnregisterResource(resource));
  // EXPECT kind=graphics_resource status=unreleased api=cuGraphicsEGLRegisterImage count=1
  OK(cuGraphicsEGLRegisterImage(&resource, &egl_object, 0));
  FIX(cuGraphicsUnregisterResource(resource));

  CUevent event;
  // EXPECT kind=event status=unreleased api=cuEventCreateFromEGLSync count=1
  OK(cuEventCreateFromEGLSync(&event, &egl_object, 0));
  FIX(cuEventDestroy(event));
}
