// Lists the paths at which a module's files may be. Whoever opens one checks that it is of the right build.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace cudaledger::analyzer {

struct SearchPaths {
  std::string sysroot;
  std::vector<std::string> debug_dirs;
  // Whether the servers in DEBUGINFOD_URLS may be asked for what is not on disk.
  bool use_debuginfod = true;
};

struct ModuleIdentity {
  auto operator<=>(const ModuleIdentity&) const = default;  // NOLINT(modernize-use-nullptr)

  std::string path;
  std::string build_id;
  uint64_t file_size = 0;
  uint64_t file_mtime_ns = 0;
};

// Further places where one module may be.
struct ExtraLocations {
  std::string root;                // Of the process's file system; may be empty.
  std::vector<std::string> files;  // The binary or its debug files, under other names.
};

class Locations {
 public:
  Locations(ModuleIdentity module, SearchPaths paths, ExtraLocations elsewhere)
      : module_(std::move(module)), paths_(std::move(paths)), elsewhere_(std::move(elsewhere)) {}

  std::vector<std::string> OfBinary() const;
  // `link` is the name in the binary's .gnu_debuglink, or empty.
  std::vector<std::string> OfDebugFile(const std::string& link) const;
  // Of a dwz, .dwo or .dwp file, which the debug info in the file `referrer` calls `recorded`. Since folders
  // get moved, every tail of that path is tried in each folder where a debug file may be.
  std::vector<std::string> OfPart(const std::filesystem::path& recorded, const std::string& referrer,
                                  const std::string& build_id = "") const;

 private:
  // A path in the file system that has the given root, which is empty for this machine's.
  struct Folder {
    std::string root;
    std::string path;
  };

  std::vector<Folder> DebugRoots() const;
  std::vector<std::string> InDebugFolders(const std::string& build_id,
                                          const std::vector<std::string>& names) const;

  ModuleIdentity module_;
  SearchPaths paths_;
  ExtraLocations elsewhere_;
};

}  // namespace cudaledger::analyzer
