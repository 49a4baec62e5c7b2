// Identifies loaded objects by path and build ID, so that one loaded many times is one module.
#include "preload/ledger/modules.h"

#include <sys/stat.h>

#include "catalog/libraries.h"
#include "preload/base/proc_files.h"
#include "preload/base/scoped_guards.h"
#include "preload/elf/object_list.h"

namespace cudaledger::preload {

Modules::Place Modules::Locate(uintptr_t address, uint64_t epoch) {
  {
    const LockGuard locked(lock_);
    if (!locked) return {{}, address};
    if (epoch > epoch_) {
      ranges_.Truncate(0);
      epoch_ = epoch;
    }
    for (const Range& range : ranges_) {
      if (address - range.start < range.size) return {range.module, address - range.bias};
    }
  }
  const LoadedObject object = ObjectAt(reinterpret_cast<const void*>(address));
  const format::ModuleId module = object ? Intern(object) : format::ModuleId{};
  if (module == 0) return {{}, address};
  const auto* segment = object.SegmentAt(address);
  const LockGuard locked(lock_);
  if (!locked) return {module, address - object.bias};
  // Without room for these, the next call only takes longer.
  if (epoch == epoch_)
    static_cast<void>(ranges_.Push({object.bias + segment->p_vaddr, segment->p_memsz, object.bias, module}));
  last_bias_.Set({module}, object.bias);
  return {module, address - object.bias};
}

format::ModuleId Modules::Intern(const LoadedObject& object) {
  const ScopedBlockSignals blocked;
  const Scratch<Path> path;
  if (!path) return {};
  // The loader's name may be relative to a folder that the program has left, or a link that has moved on.
  bool deleted = false;
  if (!PathOfMapping(object.Start(), *path, &deleted))
    path->Assign(*object.name != '\0' ? object.name : program_invocation_name);

  Text<160> build_id;
  for (const unsigned char byte : object.BuildId()) build_id.Format("%02x", byte);
  format::Module module{0, strings_.Intern(path->view()), strings_.Intern(build_id.view()), 0, 0, 0};
  // Without its strings it would share a number with every other such module.
  if ((module.path == 0 && !path->empty()) || (module.build_id == 0 && !build_id.empty())) return {};
  if (*object.name == '\0') module.flags |= format::Module::kProgram;
  if (object.IsPreload() || BaseName(path->view()) == kHeapLibrary) module.flags |= format::Module::kPreload;
  // A file that was replaced since it was loaded has no identity to record.
  struct stat file;
  if (build_id.empty() && !deleted && stat(path->c_str(), &file) == 0) {
    module.file_size = static_cast<uint64_t>(file.st_size);
    module.file_mtime_ns = static_cast<uint64_t>(file.st_mtim.tv_sec) * 1'000'000'000 +
                           static_cast<uint64_t>(file.st_mtim.tv_nsec);
  }

  const LockGuard locked(lock_);
  if (!locked) return {};
  format::ModuleId* number = by_identity_.Insert(
      {format::Mix(format::Mix(format::Mix(0, module.path), module.file_mtime_ns), module.file_size),
       module.build_id + 1});
  if (number != nullptr && *number == 0) *number = table_.Add(module);
  return number == nullptr ? format::ModuleId{} : *number;
}

uintptr_t Modules::AddressOf(Place place) {
  uintptr_t address = 0;
  {
    const LockGuard locked(lock_);
    if (!locked) return 0;
    if (const uintptr_t* bias = place.module == 0 ? nullptr : last_bias_.Find({place.module}))
      address = *bias + place.offset;
  }
  if (address == 0) return 0;
  const Place now = Locate(address, UnloadEpoch::Refresh());
  return now.module == place.module && now.offset == place.offset ? address : 0;
}

}  // namespace cudaledger::preload
