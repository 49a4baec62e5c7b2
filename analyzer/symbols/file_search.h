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

// Of a file on disk, as the preload would record it.
ModuleIdentity IdentityOf(const ElfFile& file);

// Further places where one module may be.
struct Whereabouts {
  std::string root;                // Of the process's file system; may be empty.
  std::vector<std::string> files;  // The binary or its debug file, under other names.
};

struct FoundFiles {
  std::unique_ptr<ElfFile> binary;
  std::unique_ptr<ElfFile> debug;  // Only if the binary has no debug info of its own.
  bool other_build_seen = false;
};

// Never gives a file from another build, whose lines would be wrong.
FoundFiles FindFiles(const ModuleIdentity& module, const SearchPaths& paths,
                     const Whereabouts& elsewhere = {});

}  // namespace cudaledger
