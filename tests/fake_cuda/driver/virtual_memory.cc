// Simulates the virtual memory API: physical handles, address ranges and the mappings between them.
#include <algorithm>
#include <map>

#include "tests/fake_cuda/driver/calls.h"
#include "tests/fake_cuda/driver/process.h"

namespace cudasim {
namespace {

constexpr size_t kGranularity = 2 << 20;

struct Mapping {
  size_t bytes;
  Handle physical;
};

// Apart from the other objects, because a mapping has the same address as its range.
auto& mappings = *new std::map<Handle, Mapping>;
auto& mappings_per_physical = *new std::map<Handle, int>;

bool IsWholeChunks(size_t bytes) { return bytes != 0 && bytes % kGranularity == 0; }

auto LastMappingIn(Handle address, size_t bytes) {
  auto after = mappings.lower_bound(address + bytes);
  if (after == mappings.begin()) return mappings.end();
  --after;
  return after->first + after->second.bytes > address ? after : mappings.end();
}

void CountMapping(const Mapping& mapping, int sign) {
  Live(Kind::kVmmMapping).count += sign;
  Live(Kind::kVmmMapping).bytes += sign * static_cast<int64_t>(mapping.bytes);
  if ((mappings_per_physical[mapping.physical] += sign) != 0) return;
  mappings_per_physical.erase(mapping.physical);
  Destroy(mapping.physical, Kind::kOnlyMapped);
}

}  // namespace

CUresult MemGetAllocationGranularity(size_t* bytes, const void*, int) {
  *bytes = kGranularity;
  return CUDA_SUCCESS;
}

CUresult MemCreate(Handle* physical, size_t bytes, const CUmemAllocationProp* properties, uint64_t) {
  if (!IsWholeChunks(bytes) || properties == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (!IsDevice(properties->location.id)) return CUDA_ERROR_INVALID_DEVICE;
  return NewHandle(physical, Kind::kVmmHandle, {.device = properties->location.id}, bytes);
}

CUresult MemRelease(Handle physical) {
  Object* object = Find(physical, Kind::kVmmHandle);
  if (object == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (object->references > 1) {
    AddReferences(*object, -1);
  } else if (mappings_per_physical.contains(physical)) {
    ChangeKind(*object, Kind::kOnlyMapped);
  } else {
    Remove(physical);
  }
  return CUDA_SUCCESS;
}

CUresult MemRetainAllocationHandle(Handle* physical, Handle address) {
  const auto mapping = LastMappingIn(address, 1);
  if (mapping == mappings.end()) return CUDA_ERROR_INVALID_VALUE;
  *physical = mapping->second.physical;
  Object& object = *Find(*physical);
  if (object.kind == Kind::kOnlyMapped) {
    ChangeKind(object, Kind::kVmmHandle);
  } else {
    AddReferences(object, +1);
  }
  return CUDA_SUCCESS;
}

CUresult MemAddressReserve(Handle* address, size_t bytes, size_t, Handle, uint64_t) {
  return IsWholeChunks(bytes) ? NewAddress(address, Kind::kVmmRange, {}, bytes) : CUDA_ERROR_INVALID_VALUE;
}

CUresult MemAddressFree(Handle address, size_t bytes) {
  const Object* range = Find(address, Kind::kVmmRange);
  if (range == nullptr || range->bytes != bytes) return CUDA_ERROR_INVALID_VALUE;
  if (LastMappingIn(address, bytes) != mappings.end()) return CUDA_ERROR_INVALID_VALUE;
  return Destroy(address, Kind::kVmmRange);
}

CUresult MemMap(Handle address, size_t bytes, size_t offset, Handle physical, uint64_t) {
  Handle base = 0;
  const Object* range = FindContaining(address, &base);
  const Object* memory = Find(physical, Kind::kVmmHandle);
  if (range == nullptr || range->kind != Kind::kVmmRange || address + bytes > base + range->bytes ||
      memory == nullptr || !IsWholeChunks(bytes) || offset + bytes > memory->bytes ||
      LastMappingIn(address, bytes) != mappings.end()) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  CountMapping(mappings[address] = {bytes, physical}, +1);
  return CUDA_SUCCESS;
}

// One call may end several neighbouring mappings, but no part of one.
CUresult MemUnmap(Handle address, size_t bytes) {
  const auto first = mappings.find(address);
  const auto last = LastMappingIn(address, bytes);
  if (first == mappings.end() || last == mappings.end() ||
      last->first + last->second.bytes > address + bytes) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  const auto end = std::next(last);
  std::for_each(first, end, [](const auto& entry) { CountMapping(entry.second, -1); });
  mappings.erase(first, end);
  return CUDA_SUCCESS;
}

CUresult MemSetAccess(Handle address, size_t bytes, const void*, size_t) {
  return LastMappingIn(address, bytes) != mappings.end() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace cudasim
