// Simulates graphs and graph execs, as far as they make and free memory.
#include <algorithm>
#include <map>
#include <memory>
#include <vector>

#include "tests/fake_cuda/driver/calls.h"
#include "tests/fake_cuda/driver/process.h"

namespace cudasim {
namespace {

// An allocation node's address, which stays taken while a node, an exec or the memory itself needs it.
using Reservation = std::shared_ptr<const Handle>;

struct Node {
  CUgraphNodeType type;
  Reservation memory;  // of an allocation or free node
  Handle child = 0;
};

struct Exec {
  std::vector<Node> steps;
  bool frees_on_launch;
};

auto& graphs = *new std::map<Handle, std::vector<Handle>>;
auto& nodes = *new std::map<Handle, Node>;
auto& execs = *new std::map<Handle, Exec>;
auto& reservations = *new std::map<Handle, std::weak_ptr<const Handle>>;
auto& allocated = *new std::map<Handle, Reservation>;

void EndReservation(const Handle* address) {
  reservations.erase(*address);
  Remove(*address);
  delete address;
}

CUresult AddNode(Handle* out, Handle graph, const Node& node) {
  if (!graphs.contains(graph)) return CUDA_ERROR_INVALID_VALUE;
  Handle handle = 0;
  CUDASIM_TRY(NewHandle(&handle, Kind::kInternal, {}));
  nodes[handle] = node;
  graphs[graph].push_back(handle);
  if (out != nullptr) *out = handle;
  return CUDA_SUCCESS;
}

const Node* FindNode(Handle handle, CUgraphNodeType type) {
  const auto found = nodes.find(handle);
  return found != nodes.end() && found->second.type == type ? &found->second : nullptr;
}

void CollectMemoryNodes(Handle graph, std::vector<Node>& steps) {
  for (const Handle handle : graphs.at(graph)) {
    const Node& node = nodes.at(handle);
    if (node.memory) steps.push_back(node);
    if (node.child != 0) CollectMemoryNodes(node.child, steps);
  }
}

CUresult Copy(Handle* copy, Handle original, Kind kind) {
  if (!graphs.contains(original)) return CUDA_ERROR_INVALID_VALUE;
  std::vector<Node> memory_nodes;
  CollectMemoryNodes(original, memory_nodes);
  if (!memory_nodes.empty()) return CUDA_ERROR_NOT_SUPPORTED;
  CUDASIM_TRY(NewGraph(copy, kind));
  for (const Handle handle : graphs.at(original)) {
    Node node = nodes.at(handle);
    if (node.child != 0) CUDASIM_TRY(Copy(&node.child, node.child, Kind::kInternal));
    CUDASIM_TRY(AddNode(nullptr, *copy, node));
  }
  return CUDA_SUCCESS;
}

void RemoveGraph(Handle graph) {
  for (const Handle handle : graphs.at(graph)) {
    if (const Handle child = nodes.at(handle).child) RemoveGraph(child);
    nodes.erase(handle);
    Remove(handle);
  }
  graphs.erase(graph);
  Remove(graph);
}

}  // namespace

CUresult NewGraph(Handle* graph, Kind kind) {
  CUDASIM_TRY(NewHandle(graph, kind, {}));
  graphs[*graph] = {};
  return CUDA_SUCCESS;
}

CUresult AddAllocNode(Handle* node, Handle graph, int device, size_t bytes, Handle* address) {
  if (!IsDevice(device)) return CUDA_ERROR_INVALID_VALUE;
  CUDASIM_TRY(NewAddress(address, Kind::kInternal, {.device = device}, bytes));
  const Reservation memory(new Handle(*address), EndReservation);
  reservations[*address] = memory;
  return AddNode(node, graph, {CU_GRAPH_NODE_TYPE_MEM_ALLOC, memory});
}

void FreeGraphMemory(Handle address) {
  ChangeKind(*Find(address), Kind::kInternal);
  allocated.erase(address);
}

CUresult GraphCreate(Handle* graph) { return NewGraph(graph, Kind::kGraph); }
CUresult GraphClone(Handle* clone, Handle original) { return Copy(clone, original, Kind::kGraph); }

CUresult GraphDestroy(Handle graph) {
  if (Find(graph, Kind::kGraph) == nullptr) return CUDA_ERROR_INVALID_VALUE;
  RemoveGraph(graph);
  return CUDA_SUCCESS;
}

CUresult GraphAddEmptyNode(Handle* node, Handle graph) {
  return AddNode(node, graph, {CU_GRAPH_NODE_TYPE_EMPTY, nullptr});
}

CUresult GraphAddChildGraphNode(Handle* node, Handle graph, const void*, size_t, Handle child) {
  CUDASIM_TRY(Copy(&child, child, Kind::kInternal));
  return AddNode(node, graph, {CU_GRAPH_NODE_TYPE_GRAPH, nullptr, child});
}

CUresult GraphAddNode(Handle* node, Handle graph, const void*, size_t, const ChildNodeParams* params) {
  if (params->type != CU_GRAPH_NODE_TYPE_GRAPH) return CUDA_ERROR_NOT_SUPPORTED;
  if (params->moves == 0) return GraphAddChildGraphNode(node, graph, nullptr, 0, params->graph);
  Object* child = Find(params->graph, Kind::kGraph);
  if (child == nullptr) return CUDA_ERROR_INVALID_VALUE;
  ChangeKind(*child, Kind::kInternal);
  return AddNode(node, graph, {CU_GRAPH_NODE_TYPE_GRAPH, nullptr, params->graph});
}

CUresult GraphAddNodeWithEdges(Handle* node, Handle graph, const void*, const void*, size_t,
                               const ChildNodeParams* params) {
  return GraphAddNode(node, graph, nullptr, 0, params);
}

CUresult GraphAddMemAllocNode(Handle* node, Handle graph, const void*, size_t,
                              CUDA_MEM_ALLOC_NODE_PARAMS* params) {
  Handle address = 0;
  CUDASIM_TRY(AddAllocNode(node, graph, params->poolProps.location.id, params->bytesize, &address));
  params->dptr = address;
  return CUDA_SUCCESS;
}

CUresult GraphAddMemFreeNode(Handle* node, Handle graph, const void*, size_t, Handle address) {
  if (!reservations.contains(address)) return CUDA_ERROR_INVALID_VALUE;
  return AddNode(node, graph, {CU_GRAPH_NODE_TYPE_MEM_FREE, reservations.at(address).lock()});
}

CUresult GraphGetNodes(Handle graph, Handle* out, size_t* count) {
  if (!graphs.contains(graph)) return CUDA_ERROR_INVALID_VALUE;
  const std::vector<Handle>& all = graphs.at(graph);
  for (size_t i = 0; out != nullptr && i < *count; ++i) out[i] = i < all.size() ? all[i] : 0;
  *count = out != nullptr ? std::min(*count, all.size()) : all.size();
  return CUDA_SUCCESS;
}

CUresult GraphNodeGetType(Handle node, CUgraphNodeType* type) {
  if (!nodes.contains(node)) return CUDA_ERROR_INVALID_VALUE;
  *type = nodes.at(node).type;
  return CUDA_SUCCESS;
}

CUresult GraphMemAllocNodeGetParams(Handle handle, CUDA_MEM_ALLOC_NODE_PARAMS* params) {
  const Node* node = FindNode(handle, CU_GRAPH_NODE_TYPE_MEM_ALLOC);
  if (node == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const Object& memory = *Find(*node->memory);
  *params = {};
  params->poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  params->poolProps.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  params->poolProps.location.id = memory.device;
  params->bytesize = memory.bytes;
  params->dptr = *node->memory;
  return CUDA_SUCCESS;
}

CUresult GraphMemFreeNodeGetParams(Handle handle, Handle* address) {
  const Node* node = FindNode(handle, CU_GRAPH_NODE_TYPE_MEM_FREE);
  if (node == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *address = *node->memory;
  return CUDA_SUCCESS;
}

CUresult GraphChildGraphNodeGetGraph(Handle handle, Handle* child) {
  const Node* node = FindNode(handle, CU_GRAPH_NODE_TYPE_GRAPH);
  if (node == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *child = node->child;
  return CUDA_SUCCESS;
}

CUresult GraphInstantiateWithFlags(Handle* exec, Handle graph, uint64_t flags) {
  if (Find(graph, Kind::kGraph) == nullptr) return CUDA_ERROR_INVALID_VALUE;
  Owner owner;
  CUDASIM_TRY(CurrentOwner(&owner));
  CUDASIM_TRY(NewHandle(exec, Kind::kGraphExec, {.device = owner.device}));
  execs[*exec] = {{}, (flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH) != 0};
  CollectMemoryNodes(graph, execs[*exec].steps);
  return CUDA_SUCCESS;
}

CUresult GraphInstantiate(Handle* exec, Handle graph) { return GraphInstantiateWithFlags(exec, graph, 0); }

CUresult GraphInstantiateWithParams(Handle* exec, Handle graph, CUDA_GRAPH_INSTANTIATE_PARAMS* params) {
  return GraphInstantiateWithFlags(exec, graph, params->flags);
}

CUresult GraphExecDestroy(Handle exec) {
  return execs.erase(exec) != 0 ? Destroy(exec, Kind::kGraphExec) : CUDA_ERROR_INVALID_VALUE;
}

CUresult GraphLaunch(Handle handle, Handle stream) {
  Owner owner;
  CUDASIM_TRY(StreamOwner(stream, &owner));
  if (!execs.contains(handle)) return CUDA_ERROR_INVALID_VALUE;
  const Exec& exec = execs.at(handle);
  for (const Node& step : exec.steps) {
    const Handle address = *step.memory;
    if (step.type == CU_GRAPH_NODE_TYPE_MEM_FREE) {
      if (!allocated.contains(address)) return CUDA_ERROR_INVALID_VALUE;
      FreeGraphMemory(address);
    } else if (allocated.emplace(address, step.memory).second) {
      ChangeKind(*Find(address), Kind::kGraphMemory);
    } else if (!exec.frees_on_launch) {
      return CUDA_ERROR_INVALID_VALUE;
    }
  }
  return CUDA_SUCCESS;
}

}  // namespace cudasim
