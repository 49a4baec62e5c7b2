// What the rows for graphs do where a graph has another owner, or allocates memory when it is launched.
#pragma once

#include "preload/hooks/actions.h"

namespace cudaledger {

// Notes what launching `exec` will leave allocated or free. A null graph forgets it.
void NoteMemoryNodes(CUgraphExec exec, CUgraph graph);
// Notes that the capture that will end with this graph does not create it.
void NoteBorrowedGraph(CUstream stream, CUgraph graph);
// If `node_parameters` describe a child graph that the parent takes over, that graph; else null.
CUgraph MovedChildGraph(const void* node_parameters);

struct Instantiates {
  static CUresult Run(const Call& call, auto real, CUgraphExec* exec, CUgraph graph, auto... rest) {
    const CUresult result = Creates<Kind::kGraphExec>::Run(call, real, exec, graph, rest...);
    if (result == CUDA_SUCCESS) NoteMemoryNodes(*exec, graph);
    return result;
  }
};

struct UpdatesExec {
  static CUresult Run(const Call&, auto real, CUgraphExec exec, CUgraph graph, auto... rest) {
    const CUresult result = real(exec, graph, rest...);
    if (result == CUDA_SUCCESS) NoteMemoryNodes(exec, graph);
    return result;
  }
};

struct DestroysExec {
  static CUresult Run(const Call& call, auto real, CUgraphExec exec) {
    NoteMemoryNodes(exec, nullptr);
    return Releases<Kind::kGraphExec>::Run(call, real, exec);
  }
};

struct Launches {
  static CUresult Run(const Call& call, PFN_cuGraphLaunch_v10000 real, CUgraphExec exec, CUstream stream);
};

struct BeginsCapture {
  static CUresult Run(const Call&, auto real, auto... arguments) {
    Driver::ExpectCaptures();
    return real(arguments...);
  }
};

struct CapturesInto {
  static CUresult Run(const Call&, auto real, CUstream stream, CUgraph graph, auto... rest) {
    Driver::ExpectCaptures();
    const CUresult result = real(stream, graph, rest...);
    if (result == CUDA_SUCCESS) NoteBorrowedGraph(stream, graph);
    return result;
  }
};

struct EndsCapture {
  static CUresult Run(const Call& call, PFN_cuStreamEndCapture_v10000 real, CUstream stream, CUgraph* graph);
};

struct AddsNode {
  static CUresult Run(const Call& call, auto real, auto... arguments) {
    const CUresult result = real(arguments...);
    CUgraph child =
        result == CUDA_SUCCESS ? MovedChildGraph(At<sizeof...(arguments) - 1>(arguments...)) : nullptr;
    if (child != nullptr) EndRelease(call, BeginRelease(call, Kind::kGraph, Word(child)), 0);
    return result;
  }
};

}  // namespace cudaledger
