// Simulates streams and stream capture. All work is done by the time its call returns.
#include <map>

#include "tests/fake_cuda/driver/calls.h"
#include "tests/fake_cuda/driver/process.h"

namespace cudasim {
namespace {

constexpr Handle kLegacyStream = 1;
constexpr Handle kPerThreadStream = 2;

struct Capture {
  Handle graph;
  bool invalidated;
};

auto& captures = *new std::map<Handle, Capture>;
thread_local char own_default_stream;

Handle CaptureKey(Handle stream) {
  if (stream == 0) stream = NullStreamIsPerThread() ? kPerThreadStream : kLegacyStream;
  return stream == kPerThreadStream ? reinterpret_cast<Handle>(&own_default_stream) : stream;
}

CUresult CheckCapturable(Handle stream) {
  Owner owner;
  CUDASIM_TRY(StreamOwner(stream, &owner));
  if (CaptureKey(stream) == kLegacyStream) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  return captures.contains(CaptureKey(stream)) ? CUDA_ERROR_ILLEGAL_STATE : CUDA_SUCCESS;
}

// A stream names the context that was current, even a green one, whose end does not take it.
CUresult NewStream(Handle* stream, Handle context) {
  Owner owner;
  CUDASIM_TRY(OwnerIn(context, &owner));
  return NewHandle(stream, Kind::kStream, {context, owner.device});
}

}  // namespace

CUresult StreamOwner(Handle stream, Owner* owner) {
  Handle context = 0;
  CUDASIM_TRY(StreamGetCtx(stream, &context));
  return OwnerIn(context, owner);
}

Handle CapturingGraph(Handle stream) {
  const auto capture = captures.find(CaptureKey(stream));
  return capture != captures.end() ? capture->second.graph : 0;
}

CUresult StreamCreate(Handle* stream) {
  Handle context = 0;
  CUDASIM_TRY(CtxGetCurrent(&context));
  return NewStream(stream, context);
}

CUresult GreenCtxStreamCreate(Handle* stream, Handle green) {
  Handle context = 0;
  CUDASIM_TRY(CtxFromGreenCtx(&context, green));
  return NewStream(stream, context);
}

CUresult StreamDestroy(Handle stream) {
  Owner owner;
  CUDASIM_TRY(StreamOwner(stream, &owner));
  captures.erase(stream);
  return Destroy(stream, Kind::kStream);
}

CUresult StreamGetCtx(Handle stream, Handle* context) {
  if (stream <= kPerThreadStream) {
    CUDASIM_TRY(CtxGetCurrent(context));
    return *context != 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
  }
  const Object* object = Find(stream, Kind::kStream);
  if (object == nullptr) return CUDA_ERROR_INVALID_HANDLE;
  *context = object->context;
  return CUDA_SUCCESS;
}

CUresult StreamGetCtxAndGreenCtx(Handle stream, Handle* context, Handle* green) {
  Handle named = 0;
  Owner owner;
  CUDASIM_TRY(StreamGetCtx(stream, &named));
  CUDASIM_TRY(OwnerIn(named, &owner));
  if (context != nullptr) *context = owner.context;
  if (green != nullptr) *green = GreenContextOf(named);
  return CUDA_SUCCESS;
}

// Waiting for a capturing stream ruins the capture, so a tool that does so fails the capture scenarios.
CUresult StreamSynchronize(Handle stream) {
  Owner owner;
  CUDASIM_TRY(StreamOwner(stream, &owner));
  ReleasePoolsSpare();
  const auto capture = captures.find(CaptureKey(stream));
  if (capture == captures.end()) return CUDA_SUCCESS;
  capture->second.invalidated = true;
  return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

CUresult CtxSynchronize() {
  CUDASIM_TRY(SimulateWork());
  ReleasePoolsSpare();
  for (auto& [stream, capture] : captures) capture.invalidated = true;
  return captures.empty() ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

CUresult StreamBeginCapture(Handle stream) {
  CUDASIM_TRY(CheckCapturable(stream));
  Handle graph = 0;
  CUDASIM_TRY(NewGraph(&graph, Kind::kInternal));
  captures[CaptureKey(stream)] = {graph, false};
  return CUDA_SUCCESS;
}

CUresult StreamBeginCaptureToGraph(Handle stream, Handle graph) {
  CUDASIM_TRY(CheckCapturable(stream));
  if (Find(graph, Kind::kGraph) == nullptr) return CUDA_ERROR_INVALID_VALUE;
  captures[CaptureKey(stream)] = {graph, false};
  return CUDA_SUCCESS;
}

CUresult StreamEndCapture(Handle stream, Handle* graph) {
  const auto entry = captures.extract(CaptureKey(stream));
  if (entry.empty()) return CUDA_ERROR_ILLEGAL_STATE;
  const Capture& capture = entry.mapped();
  if (graph != nullptr) *graph = capture.invalidated ? 0 : capture.graph;
  if (Object* made = Find(capture.graph, Kind::kInternal)) {
    ChangeKind(*made, Kind::kGraph);
    if (capture.invalidated || graph == nullptr) GraphDestroy(capture.graph);
  }
  return capture.invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

CUresult StreamIsCapturing(Handle stream, CUstreamCaptureStatus* status) {
  Owner owner;
  CUDASIM_TRY(StreamOwner(stream, &owner));
  const auto capture = captures.find(CaptureKey(stream));
  *status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (capture == captures.end()) return CUDA_SUCCESS;
  *status =
      capture->second.invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  return CUDA_SUCCESS;
}

}  // namespace cudasim
