// Follows the memory nodes of executable graphs, whose allocations begin and end at a launch.
#include "preload/sources/interpose/actions/graph_actions.h"

#include "preload/sources/interpose/binding/hook_names.h"

namespace cudaledger::preload {
namespace {

using Effect = GraphState::Effect;

constexpr int kDeepestChild = 16;

// Each thread has its own default stream.
uint64_t CaptureKey(CUstream stream) {
  return stream == nullptr || stream == CU_STREAM_PER_THREAD ? Word(&nesting) : Word(stream);
}

void Collect(CUgraph graph, int depth, PrivateVector<Effect>& effects) {
  const Driver& driver = Driver::Get();
  size_t count = 0;
  if (depth > kDeepestChild || driver.query_cuGraphGetNodes(graph, nullptr, &count) != CUDA_SUCCESS ||
      count == 0)
    return;
  const size_t bytes = count * sizeof(CUgraphNode);
  auto* nodes = static_cast<CUgraphNode*>(MapPrivate(bytes));
  if (nodes == nullptr) return CurrentLedger()->file.NoteGap(format::TrackingGap::kOutOfMemory);
  if (driver.query_cuGraphGetNodes(graph, nodes, &count) != CUDA_SUCCESS) count = 0;
  for (CUgraphNode node : std::span(nodes, count)) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    driver.query_cuGraphNodeGetType(node, &type);
    CUDA_MEM_ALLOC_NODE_PARAMS allocation{};
    CUdeviceptr freed = 0;
    CUgraph child = nullptr;
    bool ok = true;
    if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC &&
        driver.query_cuGraphMemAllocNodeGetParams(node, &allocation) == CUDA_SUCCESS) {
      ok = effects.Push({allocation.dptr, allocation.bytesize, allocation.poolProps.location.id, true,
                         CurrentLedger()->graphs.NodeAt(allocation.dptr).added_by});
    } else if (type == CU_GRAPH_NODE_TYPE_MEM_FREE &&
               driver.query_cuGraphMemFreeNodeGetParams(node, &freed) == CUDA_SUCCESS) {
      ok = effects.Push({freed, 0, -1, false});
    } else if (type == CU_GRAPH_NODE_TYPE_GRAPH &&
               driver.query_cuGraphChildGraphNodeGetGraph(node, &child) == CUDA_SUCCESS) {
      Collect(child, depth + 1, effects);
    }
    if (!ok) CurrentLedger()->file.NoteGap(format::TrackingGap::kOutOfMemory);
  }
  munmap(nodes, bytes);
}

// Leaves one effect for each address that the graph does not both allocate and free. Within a graph, an
// address may be used again after its free; the last allocation is the one that lasts.
void Net(PrivateVector<Effect>& effects, GraphState& notes) {
  struct Balance {
    int count;
    Effect last_allocation;
  };
  FlatMap<Key, Balance> balances;
  for (const Effect& effect : effects) {
    Balance* balance = balances.Insert({effect.address});
    if (balance == nullptr) continue;
    balance->count += effect.allocates ? 1 : -1;
    if (effect.allocates) balance->last_allocation = effect;
  }
  size_t kept = 0;
  balances.ForEach([&](const Key& key, const Balance& balance) {
    if (balance.count == 0) return notes.ForgetNode(key.word);
    effects[kept++] = balance.count > 0 ? balance.last_allocation : Effect{key.word, 0, -1, false};
  });
  balances.Clear();
  effects.Truncate(kept);
}

// The site of the call that added the allocation, with the stack of this launch; 0 if there is none.
format::SiteId SiteOfLaunched(Recorder& recorder, const Effect& effect) {
  if (effect.added_by == 0) return {};
  Ledger& ledger = recorder.ledger();
  const format::Site& added = ledger.sites[effect.added_by];
  SiteSpec spec{added.stack,   Kind::kGraphMemory, FindHook(ledger.strings[added.api])->name,
                effect.device, added.lookup,       added.flags,
                added.detail};
  if (nesting.owner.id != 0 || nesting.owner.reason() != 0) return InternSite(ledger, spec, nesting.owner);
  if ((added.flags & format::Site::kKept) == 0) {
    spec.flags = format::Site::kLaunched;
    spec.detail = recorder.Stack();
  }
  return ledger.sites.Intern(spec);
}

}  // namespace

void NoteAllocationNode(const Call& call, CUdeviceptr address) {
  if (Recorder recorder(call, Recorder::kIfOpen); recorder)
    recorder.ledger().graphs.SetNode(
        address, {recorder.Site(Kind::kGraphMemory, recorder.CurrentContext().device), false});
}

void NoteIfAllocationNode(const Call& call, const void* node_parameters) {
  // The start of CUgraphNodeParams for an allocation, which older headers lack.
  struct {
    CUgraphNodeType type;
    int reserved[3];
    CUDA_MEM_ALLOC_NODE_PARAMS allocation;
  } node;
  std::memcpy(&node.type, node_parameters, sizeof node.type);
  if (node.type != CU_GRAPH_NODE_TYPE_MEM_ALLOC) return;
  std::memcpy(&node, node_parameters, sizeof node);
  NoteAllocationNode(call, node.allocation.dptr);
}

void NoteMemoryNodes(CUgraphExec exec, CUgraph graph) {
  const LedgerAccess access(LedgerAccess::kIfOpen);
  if (!access) return;
  PrivateVector<Effect> effects;
  if (graph != nullptr) Collect(graph, 0, effects);
  Net(effects, access.ledger().graphs);
  access.ledger().graphs.SetEffects(Word(exec), effects);
}

void NoteBorrowedGraph(CUstream stream, CUgraph graph) {
  if (const LedgerAccess access(LedgerAccess::kIfOpen); access)
    access.ledger().graphs.Borrow(CaptureKey(stream), Word(graph));
}

CUgraph MovedChildGraph(const void* node_parameters) {
  // The start of CUgraphNodeParams for a child graph, which older headers lack. The rest is zero.
  struct {
    CUgraphNodeType type;
    int reserved[3];
    CUgraph graph;
    int ownership;
  } node;
  std::memcpy(&node, node_parameters, sizeof node);
  constexpr int kMove = 1;
  return node.type == CU_GRAPH_NODE_TYPE_GRAPH && node.ownership == kMove ? node.graph : nullptr;
}

CUresult CreatesGraphMemory::Run(const Call& call, PFN_cuGraphLaunch_v10000 real, CUgraphExec exec,
                                 CUstream stream) {
  const Ledger* ledger = CurrentLedger();
  if (ledger == nullptr || !ledger->graphs.any_effects()) return real(exec, stream);
  const CallScope scope(call, Kind::kGraphMemory, Word(exec));
  const CUresult result = real(exec, stream);
  if (scope.IsReentrantDuplicate() || result != CUDA_SUCCESS) return result;
  Recorder recorder(call, Recorder::kIfOpen);
  for (size_t i = 0;
       const auto effect = recorder ? recorder.ledger().graphs.EffectAt(Word(exec), i) : std::nullopt; ++i) {
    if (!effect->allocates) {
      const PendingRelease pending = recorder.Take(Kind::kGraphMemory, effect->address);
      if (pending.slot != 0) recorder.CommitRelease(pending, 0);
      continue;
    }
    // A launch that frees the last one's memory by itself gets the same address, and so replaces it.
    const ContextRef current = recorder.CurrentContext();
    recorder.Created({Kind::kGraphMemory,
                      effect->address,
                      effect->bytes,
                      current.device == effect->device ? current : ContextRef{{}, effect->device},
                      {},
                      SiteOfLaunched(recorder, *effect)});
    recorder.ledger().graphs.SetNode(effect->address, {effect->added_by, true});
  }
  return result;
}

CUresult CreatesCapturedGraph::Run(const Call& call, PFN_cuStreamEndCapture_v10000 real, CUstream stream,
                                   CUgraph* graph) {
  const CallScope scope(call, Kind::kGraph, Word(stream));
  const CUresult result = real(stream, graph);
  if (scope.IsReentrantDuplicate()) return result;
  RecordCreate(call, result, [&](Recorder& recorder, bool ok) {
    const uint64_t value = Out<0>::Get(ok, graph);
    const bool borrowed = recorder.ledger().graphs.TakeBorrowed(CaptureKey(stream)) == value;
    return CreateEvent{Kind::kGraph, borrowed ? 0 : value, 0, recorder.CurrentContext()};
  });
  return result;
}

}  // namespace cudaledger::preload
