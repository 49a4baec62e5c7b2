// Finds the parts of debug info that -gsplit-dwarf leaves in .dwo files, or that dwp packs into one.
#pragma once

#include <elfutils/libdw.h>

#include "analyzer/symbols/elf_file.h"
#include "analyzer/symbols/locations.h"

namespace cudaledger::analyzer {

// The .dwp file for the module at `module_path`, whose debug info is in `skeletons`, or null.
std::unique_ptr<ElfFile> FindPackage(ElfFile& skeletons, const std::string& module_path,
                                     const Locations& locations);

// libdw joins a skeleton unit to its split unit, but looks only in the folder of the build and beside the
// skeletons' file, and has no call to name another place. So for a file that lies elsewhere, the skeletons
// are opened once more as if they were in a temporary folder, which has a link to that file.
class SplitDwarf {
 public:
  // `package` may be null. Both files must outlast this.
  SplitDwarf(ElfFile& skeletons, ElfFile* package, Locations locations)
      : skeletons_(skeletons), package_(package), locations_(std::move(locations)) {}
  SplitDwarf(const SplitDwarf&) = delete;
  SplitDwarf& operator=(const SplitDwarf&) = delete;
  ~SplitDwarf();

  // Once for each skeleton. An error's message names the file and the remedy.
  absl::StatusOr<Dwarf_Die> UnitOf(Dwarf_Die skeleton);

 private:
  // In an existing folder_. `dwo` may be null. The result's `addr` is null if the unit is in neither file.
  Dwarf_Die JoinThroughLinks(Dwarf_Off skeleton, const ElfFile* dwo);

  ElfFile& skeletons_;
  ElfFile* package_;
  Locations locations_;

  std::string folder_;  // It exists only during UnitOf, so that a killed analyzer leaves nothing behind.
  File descriptor_{-1};
  Elf* elf_ = nullptr;
  Dwarf* dwarf_ = nullptr;
};

}  // namespace cudaledger::analyzer
