// A simulated NVDEC and NVENC, which take most of their memory in ways that no hook sees.
#include "tests/fake_cuda/control.h"
#include "tests/fake_cuda/library_objects.h"

namespace {

constexpr int64_t kSurfaceBytes = 24 << 20;

struct Codec {
  CUstream stream = nullptr;
  int64_t unseen_bytes = 0;
  uint64_t frames = 0;
};

int Open(void*, void** codec) {
  auto* made = new Codec;
  *codec = made;
  return cuStreamCreate(&made->stream, 0);
}

int TakeSurfaces(void* codec, void*) {
  CudaSimTakeUntracked(0, static_cast<Codec*>(codec)->unseen_bytes = kSurfaceBytes);
  return 0;
}

int Close(void* codec) {
  const Codec closed = *static_cast<Codec*>(codec);
  delete static_cast<Codec*>(codec);
  CudaSimTakeUntracked(0, -closed.unseen_bytes);
  return cuStreamDestroy(closed.stream);
}

}  // namespace

int cuvidCreateDecoder(void** decoder, DecoderSettings*) {
  return Open(nullptr, decoder) || TakeSurfaces(*decoder, nullptr);
}
int cuvidDestroyDecoder(void* decoder) { return Close(decoder); }

int cuvidCtxLockCreate(void** lock, CUcontext) {
  *lock = new Codec;
  return 0;
}
int cuvidCtxLockDestroy(void* lock) {
  delete static_cast<Codec*>(lock);
  return 0;
}

int cuvidMapVideoFrame64(void* decoder, int, uint64_t* frame, unsigned*, void*) {
  *frame = reinterpret_cast<uintptr_t>(decoder) << 8 | ++static_cast<Codec*>(decoder)->frames;
  return 0;
}
int cuvidUnmapVideoFrame64(void*, uint64_t) { return 0; }

int NvEncodeAPICreateInstance(EncoderFunctions* functions) {
  functions->open = Open;
  functions->initialize = TakeSurfaces;
  functions->destroy = Close;
  return 0;
}
