// Looks the hooks' names up in CUDA's libraries, and their addresses up in the program's heap.
#include "preload/sources/interpose/takeover/real_addresses.h"

#include <fcntl.h>

#include "catalog/libraries.h"
#include "preload/base/clock.h"
#include "preload/base/text.h"
#include "preload/core/tracking_gaps.h"
#include "preload/elf/object_list.h"
#include "preload/holders/native/address_space.h"

namespace cudaledger::preload {
namespace {

constexpr uint64_t kMaxHeapSearchUs = 2'000'000;
constexpr uintptr_t kMaxStackGuardBytes = 1 << 20;
constexpr size_t kChunkBytes = 64 << 10;

// Reads through the kernel, since the program may unmap any of it meanwhile.
void SearchRange(const RealAddresses& addresses, int memory, AddressRange range, uint64_t deadline_us) {
  uintptr_t words[kChunkBytes / sizeof(uintptr_t)];
  unsigned char resident[kChunkBytes / 4096];
  const auto page = static_cast<uintptr_t>(getpagesize());
  for (uintptr_t at = (range.start + page - 1) / page * page; at < range.end() && MonotonicUs() < deadline_us;
       at += kChunkBytes) {
    const size_t size = std::min<uintptr_t>(kChunkBytes, range.end() - at);
    if (mincore(reinterpret_cast<void*>(at), size, resident) == 0 &&
        std::none_of(resident, resident + (size + page - 1) / page,
                     [](unsigned char state) { return (state & 1) != 0; }))
      continue;
    const ssize_t read = std::max<ssize_t>(pread(memory, words, size, static_cast<off_t>(at)), 0);
    for (const uintptr_t word : std::span(words, read / sizeof(uintptr_t))) {
      if (const Hook* hook = addresses.HookAt(word); hook != nullptr && hook->family != Api::kRuntime)
        NoteGap(format::TrackingGap::kNotTakenOver, hook->name);
    }
  }
}

}  // namespace

void RealAddresses::AddThoseOf(const LoadedObject& object) {
  if (FindLibrary(BaseName(object.name)) == nullptr) return;
  const DynamicSection exports = object.Dynamic();
  const auto add = [&](const char* symbol, auto hook) {
    const auto address = reinterpret_cast<uintptr_t>(exports.FindFunction(symbol));
    if (address == 0 || hooks_.Find({~address}) != nullptr || !hooks_.Set({~address}, &hook())) return;
    const uintptr_t highest = hooks_.size() == 1 ? address : std::max(lowest_ + span_, address);
    lowest_ = std::min(lowest_, address);
    span_ = highest - lowest_;
  };
  for (Hook* hook : DriverHooks()) add(hook->symbol, [&]() -> Hook& { return *hook; });
  for (const LibraryCall& row : kLibraryCalls) add(row.symbol, [&]() -> Hook& { return LibraryHook(row); });
  if (!IsDriverFile(BaseName(object.name))) return;
  export_table_ = ~reinterpret_cast<uintptr_t>(exports.FindFunction("cuGetExportTable"));
  peer_attribute_ = ~reinterpret_cast<uintptr_t>(exports.FindFunction("cuDeviceGetP2PAttribute"));
}

void NoteAddressesOnHeap(const RealAddresses& addresses) {
  using holders::Area;
  const Scratch<holders::AddressSpace> space;
  const UniqueFd memory(open("/proc/self/mem", O_RDONLY | O_CLOEXEC));
  if (!space || !memory || !space->ReadAreas()) return;
  holders::RangeSet objects;
  ForEachObject([&](const LoadedObject& object) { return !objects.Add(object.Range()); });
  const uint64_t deadline_us = MonotonicUs() + kMaxHeapSearchUs;
  const Area* before = nullptr;
  for (const Area& area : space->areas()) {
    // A stack is full of addresses that earlier calls have left there.
    const bool is_stack = before != nullptr && !before->readable &&
                          before->range.size <= kMaxStackGuardBytes &&
                          before->range.end() == area.range.start;
    before = &area;
    if (area.writable && !area.shared && !is_stack &&
        (area.sort == Area::kAnonymous || area.sort == Area::kBreak))
      objects.ForEachGap(area.range,
                         [&](AddressRange part) { SearchRange(addresses, memory.get(), part, deadline_us); });
  }
}

}  // namespace cudaledger::preload
