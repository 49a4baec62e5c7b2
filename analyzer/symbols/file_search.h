// Finds the very files that a process ran, and their debug files.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analyzer/symbols/elf_file.h"

namespace cudaledger {

struct SearchPaths {
  std::string sysroot;
  std::vector<std::string> debug_dirs;
};

struct ModuleIdentity {
  auto operator<=>(const ModuleIdentity&) const = default;  // NOLINT(modernize-use-nullptr)

  std::string path;
  std::string build_id;
  uint64_t file_size = 0;
  uint64_t file_mtime_ns = 0;
};

struct FoundFiles {
  std::unique_ptr<ElfFile> binary;
  std::unique_ptr<ElfFile> debug;  // Only if the binary has no debug info of its own.
  bool other_build_seen = false;
};

// Never gives a file from another build, whose lines would be wrong.
FoundFiles FindFiles(const ModuleIdentity& module, const SearchPaths& paths);

}  // namespace cudaledger
