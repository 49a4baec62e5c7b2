// What the rows for graphs do where a graph has another owner, or allocates memory when it is launched.
#pragma once

#include "preload/sources/interpose/actions/regular_actions.h"
#include "preload/sources/interpose/binding/hook.h"

namespace cudaledger::preload {

// Notes what launching `exec` will leave allocated or free. A null graph forgets it.
void NoteMemoryNodes(CUgraphExec exec, CUgraph graph);
// Notes that the capture that will end with this graph does not create it.
void NoteBorrowedGraph(CUstream stream, CUgraph graph);
// If `node_parameters` describe a child graph that the parent takes over, that graph; else null.
CUgraph MovedChildGraph(const void* node_parameters);

// Notes the call that has added an allocation to a graph. Launches are blamed on it.
void NoteAllocationNode(const Call& call, CUdeviceptr address);
// The same, if `node_parameters` describe an allocation.
void NoteIfAllocationNode(const Call& call, const void* node_parameters);

// On a stream that is capturing, the call only adds a node to a graph.
template <size_t kStream, class Action>
struct UnlessCapturing {
  static auto Run(const Call& call, auto real, auto first, auto... rest) {
    if (!Driver::IsCapturing(At<kStream>(first, rest...), HookOf(call).per_thread)) [[likely]]
      return Action::Run(call, real, first, rest...);
    ++nesting.driver_releases;
    const auto result = real(first, rest...);
    // An allocating call is given a place for the address.
    if constexpr (std::is_pointer_v<decltype(first)>) {
      if (result == CUDA_SUCCESS) NoteAllocationNode(call, *first);
    }
    return result;
  }
};

struct AddsAllocationNode {
  static CUresult Run(const Call& call, auto real, auto... arguments) {
    const CUresult result = real(arguments...);
    if (result == CUDA_SUCCESS) NoteAllocationNode(call, At<sizeof...(arguments) - 1>(arguments...)->dptr);
    return result;
  }
};

struct CreatesGraphExec {
  static CUresult Run(const Call& call, auto real, CUgraphExec* exec, CUgraph graph, auto... rest) {
    const CUresult result = Creates<Kind::kGraphExec>::Run(call, real, exec, graph, rest...);
    if (result == CUDA_SUCCESS) NoteMemoryNodes(*exec, graph);
    return result;
  }
};

struct UpdatesGraphExec {
  static CUresult Run(const Call&, auto real, CUgraphExec exec, CUgraph graph, auto... rest) {
    const CUresult result = real(exec, graph, rest...);
    if (result == CUDA_SUCCESS) NoteMemoryNodes(exec, graph);
    return result;
  }
};

struct ReleasesGraphExec {
  static CUresult Run(const Call& call, auto real, CUgraphExec exec) {
    NoteMemoryNodes(exec, nullptr);
    return Releases<Kind::kGraphExec>::Run(call, real, exec);
  }
};

struct CreatesGraphMemory {
  static CUresult Run(const Call& call, PFN_cuGraphLaunch_v10000 real, CUgraphExec exec, CUstream stream);
};

struct BeginsCapture {
  static CUresult Run(const Call&, auto real, auto... arguments) {
    Driver::ExpectCaptures();
    return real(arguments...);
  }
};

struct BeginsCaptureIntoGraph {
  static CUresult Run(const Call&, auto real, CUstream stream, CUgraph graph, auto... rest) {
    Driver::ExpectCaptures();
    const CUresult result = real(stream, graph, rest...);
    if (result == CUDA_SUCCESS) NoteBorrowedGraph(stream, graph);
    return result;
  }
};

struct CreatesCapturedGraph {
  static CUresult Run(const Call& call, PFN_cuStreamEndCapture_v10000 real, CUstream stream, CUgraph* graph);
};

struct AddsNode {
  static CUresult Run(const Call& call, auto real, auto... arguments) {
    const CUresult result = real(arguments...);
    if (result != CUDA_SUCCESS) return result;
    const void* node_parameters = At<sizeof...(arguments) - 1>(arguments...);
    NoteIfAllocationNode(call, node_parameters);
    CUgraph child = MovedChildGraph(node_parameters);
    if (child != nullptr) EndRelease(call, BeginRelease(call, Kind::kGraph, Word(child)), 0);
    return result;
  }
};

}  // namespace cudaledger::preload
