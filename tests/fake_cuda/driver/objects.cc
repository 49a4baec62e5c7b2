// Stores objects in one slab per power-of-two size, so that a value finds its object in constant time.
#include "tests/fake_cuda/driver/objects.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <deque>
#include <map>
#include <vector>

#include "tests/fake_cuda/private_table.h"

namespace cudasim {
namespace {

// Slab n holds blocks of 2^n bytes. All of them lie where Linux maps nothing by default.
// Like the real driver's addresses, it is not so round a number that a program has it by chance.
constexpr Handle kFirstSlab = 0x1D37'A6E0'0000;
constexpr int kSlabBits = 40;
constexpr int kHandleSlab = 6;
constexpr size_t kAlignment = 512;
constexpr size_t kGranule = 2 << 20;
constexpr size_t kLargestPacked = kGranule / 2;
constexpr size_t kStreamCost = 560 << 10;
constexpr size_t kDefaultDeviceBytes = size_t{80} << 30;

struct Slab {
  std::deque<Object> objects;
  std::vector<uint32_t> vacant;
};

// Never destroyed: programs call the driver from their last destructors.
Slab* const slabs = new Slab[kSlabBits];
auto& keyed = *new std::map<Handle, Object>;
CudaSimTotals live[static_cast<int>(Kind::kVacant)];
CudaSimTotals reclaimed[static_cast<int>(Kind::kVacant)];
CudaSimDeviceMemory memory[kDeviceCount] = {{kDefaultDeviceBytes, 0, 0}, {kDefaultDeviceBytes, 0, 0}};
// Small allocations share a granule.
uint64_t packed[kDeviceCount];

Handle AddressOf(int slab, size_t slot) {
  return kFirstSlab + (static_cast<Handle>(slab) << kSlabBits) + (slot << slab);
}
bool InSlabs(Handle value) { return value >= kFirstSlab && value < AddressOf(kSlabBits, 0); }
int SlabOf(Handle value) { return static_cast<int>((value - kFirstSlab) >> kSlabBits); }
size_t SlotOf(Handle value) { return (value - AddressOf(SlabOf(value), 0)) >> SlabOf(value); }

size_t DeviceCost(Kind kind, size_t bytes) {
  switch (kind) {
    case Kind::kDeviceMemory:
    case Kind::kArray:
    case Kind::kVmmHandle:
    case Kind::kOnlyMapped:
      return RoundUp(bytes, bytes > kLargestPacked ? kGranule : kAlignment);
    case Kind::kStream:
      return kStreamCost;
    default:
      return 0;
  }
}

void Count(CudaSimTotals& totals, const Object& object, int64_t sign) {
  totals.count += sign * object.references;
  if (object.kind != Kind::kVmmRange) totals.bytes += sign * static_cast<int64_t>(object.bytes);
}

void AddToTotals(const Object& object, int64_t sign) {
  Count(Live(object.kind), object, sign);
  if (object.kind == Kind::kGraphMemory)
    ChargeGraphPool(object.device, sign * static_cast<int64_t>(object.bytes));
  uint64_t& used = memory[object.device].used_by_process;
  const size_t cost = DeviceCost(object.kind, object.bytes);
  if (cost > kLargestPacked) {
    used += sign * cost;
  } else {
    used -= RoundUp(packed[object.device], kGranule);
    packed[object.device] += sign * cost;
    used += RoundUp(packed[object.device], kGranule);
  }
}

Object NewObject(Kind kind, Owner owner, size_t bytes) {
  const Object object{
      .kind = kind, .device = static_cast<int16_t>(owner.device), .context = owner.context, .bytes = bytes};
  AddToTotals(object, +1);
  return object;
}

CUresult NewInSlab(Handle* value, int index, Kind kind, Owner owner, size_t bytes) {
  if (value == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (const size_t cost = DeviceCost(kind, bytes); cost != 0 && cost > FreeBytes(owner.device))
    return CUDA_ERROR_OUT_OF_MEMORY;
  Slab& slab = slabs[index];
  size_t slot = slab.objects.size();
  if (slab.vacant.empty()) {
    if (AddressOf(index, slot) == AddressOf(index + 1, 0)) return CUDA_ERROR_OUT_OF_MEMORY;
    slab.objects.emplace_back();
  } else {
    slot = slab.vacant.back();
    slab.vacant.pop_back();
  }
  slab.objects[slot] = NewObject(kind, owner, bytes);
  *value = AddressOf(index, slot);
  return CUDA_SUCCESS;
}

// The only object that could hold `value`.
Object* Candidate(Handle value, Handle* base) {
  if (InSlabs(value)) {
    auto& objects = slabs[SlabOf(value)].objects;
    if (SlotOf(value) >= objects.size() || objects[SlotOf(value)].kind == Kind::kVacant) return nullptr;
    *base = AddressOf(SlabOf(value), SlotOf(value));
    return &objects[SlotOf(value)];
  }
  auto after = keyed.upper_bound(value);
  if (after == keyed.begin()) return nullptr;
  *base = (--after)->first;
  return &after->second;
}

}  // namespace

CUresult NewHandle(Handle* handle, Kind kind, Owner owner, size_t bytes) {
  return NewInSlab(handle, kHandleSlab, kind, owner, bytes);
}

CUresult NewAddress(Handle* address, Kind kind, Owner owner, size_t bytes) {
  if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  const int slab = 64 - std::countl_zero(std::max(bytes, kAlignment) - 1);
  return slab < kSlabBits ? NewInSlab(address, slab, kind, owner, bytes) : CUDA_ERROR_OUT_OF_MEMORY;
}

void AddAt(Handle key, Kind kind, Owner owner, size_t bytes) { keyed[key] = NewObject(kind, owner, bytes); }

Object* Find(Handle handle) {
  Handle base = 0;
  Object* object = Candidate(handle, &base);
  return base == handle ? object : nullptr;
}

Object* Find(Handle handle, Kind kind) {
  Object* object = Find(handle);
  return object != nullptr && object->kind == kind ? object : nullptr;
}

Object* FindContaining(Handle address, Handle* base) {
  Object* object = Candidate(address, base);
  return object != nullptr && address - *base < object->bytes ? object : nullptr;
}

bool OverlapsHostMemory(Handle address, size_t bytes) {
  Handle base = 0;
  const Object* last = Candidate(address + bytes - 1, &base);
  return last != nullptr && base + last->bytes > address;
}

void ChangeKind(Object& object, Kind kind) {
  AddToTotals(object, -1);
  object.kind = kind;
  AddToTotals(object, +1);
}

void AddReferences(Object& object, int change) {
  object.references += change;
  Live(object.kind).count += change;
}

void Remove(Handle handle) {
  Object& object = *Find(handle);
  AddToTotals(object, -1);
  if (InSlabs(handle)) {
    object = {};
    slabs[SlabOf(handle)].vacant.push_back(static_cast<uint32_t>(SlotOf(handle)));
    return;
  }
  const bool from_malloc = object.kind == Kind::kManagedMemory || object.kind == Kind::kPinnedMemory;
  keyed.erase(handle);
  if (from_malloc) std::free(reinterpret_cast<void*>(handle));
}

CUresult Destroy(Handle handle, Kind kind) {
  if (Find(handle, kind) == nullptr) return CUDA_ERROR_INVALID_HANDLE;
  Remove(handle);
  return CUDA_SUCCESS;
}

void ReclaimContents(Handle context) {
  std::vector<Handle> contents;
  for (int slab = 0; slab < kSlabBits; ++slab) {
    for (size_t slot = 0; slot < slabs[slab].objects.size(); ++slot) {
      if (slabs[slab].objects[slot].context == context) contents.push_back(AddressOf(slab, slot));
    }
  }
  for (const auto& [key, object] : keyed) {
    if (object.context == context) contents.push_back(key);
  }
  for (const Handle handle : contents) {
    const Object& object = *Find(handle);
    Count(Reclaimed(object.kind), object, +1);
    Remove(handle);
  }
}

CudaSimTotals& Live(Kind kind) { return live[static_cast<int>(kind)]; }
CudaSimTotals& Reclaimed(Kind kind) { return reclaimed[static_cast<int>(kind)]; }
CudaSimDeviceMemory& Memory(int device) { return memory[device]; }
bool IsDevice(int device) { return device >= 0 && device < kDeviceCount; }

size_t FreeBytes(int device) {
  const auto [total, own, others] = MemoryNow(device);
  return total - std::min(total, own + others);
}

}  // namespace cudasim
