// Finds the very files that a process ran, and their debug files.
#pragma once

#include "analyzer/symbols/elf_file.h"
#include "analyzer/symbols/locations.h"

namespace cudaledger::analyzer {

// Of a file on disk, as the preload would record it.
ModuleIdentity IdentityOf(const ElfFile& file);

struct FoundFiles {
  std::unique_ptr<ElfFile> binary;
  std::unique_ptr<ElfFile> debug;       // Only if the binary has no readable debug info of its own.
  std::unique_ptr<ElfFile> supplement;  // What dwz has moved out of the debug info.
  std::unique_ptr<ElfFile> package;     // The .dwp file.
  // The binary or the debug file, whichever has debug info that can be used; else null.
  ElfFile* with_debug_info = nullptr;
  // Why debug info that exists, or may be on a server, is not used in full, and the remedy; else empty.
  std::string problem;
  bool other_build_seen = false;
  bool downloaded = false;
};

// Never gives a file from another build, whose lines would be wrong.
FoundFiles FindFiles(const ModuleIdentity& module, const SearchPaths& paths,
                     const ExtraLocations& elsewhere = {});

}  // namespace cudaledger::analyzer
