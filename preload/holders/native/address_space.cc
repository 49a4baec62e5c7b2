// Reads the kernel's list of mappings and the loader's list of modules.
#include "preload/holders/native/address_space.h"

#include "catalog/libraries.h"
#include "preload/base/proc_files.h"
#include "preload/unwind/processor.h"

namespace cudaledger::preload::holders {
namespace {

Area::Sort SortOf(std::string_view name) {
  if (name.empty() || name.starts_with("[anon")) return Area::kAnonymous;
  if (name == "[heap]") return Area::kBreak;
  if (name == "[stack]") return Area::kMainStack;
  if (name.starts_with('[') || name.starts_with("/[")) return Area::kSpecial;
  const bool is_memory =
      name.starts_with("/dev/zero") || name.starts_with("/dev/shm/") || name.starts_with("/dev/hugepages/");
  return name.starts_with("/dev/") && !is_memory ? Area::kDevice : Area::kFile;
}

Owner OwnerOfObject(const LoadedObject& object, AddressRange allocator) {
  const std::string_view name = BaseName(object.name);
  if (*object.name == '\0') return Owner::kProgram;
  if (object.IsPreload() || name.ends_with(kHeapLibrary)) return Owner::kPreload;
  if (IsDriverFile(name) || name.starts_with("libnvidia-") || name.starts_with("libnvrm_"))
    return Owner::kDriver;
  if (object.bias == _r_debug.r_ldbase) return Owner::kLoader;
  if (allocator.Contains(object.Start())) return Owner::kAllocator;
  return name.starts_with("libc10_cuda") ? Owner::kCache : Owner::kLibrary;
}

}  // namespace

// The blocks of libraries that were loaded later are on the heap. The static ones follow one another closely.
void AddressSpace::FindThreadData() {
  constexpr size_t kMaxPadding = 8 << 10;
  size_t total = kMaxPadding;
  ForEachObject([&](const LoadedObject& object) {
    const ElfW(Phdr)* header = object.FindHeader(PT_TLS);
    if (header == nullptr || object.thread_data == nullptr) return false;
    const auto offset =
        static_cast<intptr_t>(reinterpret_cast<uintptr_t>(object.thread_data) - processor::ThreadPointer());
    if (static_cast<size_t>(std::abs(offset)) > total + header->p_memsz + header->p_align) return false;
    total += header->p_memsz + header->p_align;
    thread_data_[thread_data_count_++] = {object.Start(), offset, header->p_memsz};
    return thread_data_count_ == std::size(thread_data_);
  });
}

bool AddressSpace::ReadAreas() {
  const bool listed = ForEachMapping(buffer_, [&](const Mapping& each) {
    areas_[area_count_++] = {
        {each.start, each.end - each.start}, SortOf(each.name), each.readable, each.writable, each.shared};
    return area_count_ == std::size(areas_);
  });
  return listed && area_count_ != 0 && area_count_ != std::size(areas_);
}

bool AddressSpace::ReadModules(AddressRange allocator) {
  bool whole = true;
  ForEachObject([&](const LoadedObject& object) {
    whole &= modules_.Push({object.Range(), object, OwnerOfObject(object, allocator)});
    return false;
  });
  std::ranges::sort(modules_, {}, [](const Module& module) { return module.range.start; });
  return whole;
}

std::span<const Area> AddressSpace::AreasFrom(uintptr_t address) const {
  return {std::ranges::upper_bound(areas(), address, {}, [](const Area& area) { return area.range.end(); }),
          areas().end()};
}

const Area* AddressSpace::AreaAt(uintptr_t address) const {
  const std::span<const Area> later = AreasFrom(address);
  return !later.empty() && later.front().range.Contains(address) ? &later.front() : nullptr;
}

Owner AddressSpace::OwnerOf(uintptr_t address) const {
  const Module* found = std::ranges::upper_bound(modules_, address, {},
                                                 [](const Module& module) { return module.range.end(); });
  return found != modules_.end() && found->range.Contains(address) ? found->owner : Owner::kLibrary;
}

void RangeSet::Join() {
  std::ranges::sort(ranges_, {}, &AddressRange::start);
  size_t count = 0;
  for (const AddressRange& range : ranges_) {
    if (count != 0 && range.start <= ranges_[count - 1].end()) {
      AddressRange& last = ranges_[count - 1];
      last.size = std::max(last.end(), range.end()) - last.start;
    } else {
      ranges_[count++] = range;
    }
  }
  ranges_.Truncate(count);
  sorted_ = true;
}

}  // namespace cudaledger::preload::holders
