// Checks each candidate's build ID, and asks debuginfod for what is not on disk.
#include "analyzer/symbols/file_search.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "analyzer/symbols/debuginfod.h"
#include "analyzer/symbols/split_dwarf.h"

namespace cudaledger::analyzer {
namespace {

constexpr uint64_t kSecond = 1'000'000'000;

bool IsSameBuild(const ElfFile& file, const ModuleIdentity& module) {
  if (!module.build_id.empty()) return file.BuildId() == module.build_id;
  const struct stat status = file.file().Stat();
  // Archives keep whole seconds only.
  const auto nanoseconds = static_cast<uint64_t>(status.st_mtim.tv_nsec);
  return file.BuildId().empty() && static_cast<uint64_t>(status.st_size) == module.file_size &&
         static_cast<uint64_t>(status.st_mtime) == module.file_mtime_ns / kSecond &&
         (nanoseconds == 0 || nanoseconds == module.file_mtime_ns % kSecond);
}

class FileSearch {
 public:
  FileSearch(const ModuleIdentity& module, const SearchPaths& paths, const ExtraLocations& elsewhere)
      : module_(module), locations_(module, paths, elsewhere), use_debuginfod_(paths.use_debuginfod) {}

  FoundFiles Run() && {
    FindBinary();
    if (found_.binary == nullptr || !TakeDebugInfo(*found_.binary)) FindDebugFile();
    if (found_.with_debug_info != nullptr) {
      found_.package = FindPackage(*found_.with_debug_info, module_.path, locations_);
      FindSupplement();
    }
    return std::move(found_);
  }

 private:
  // Offers the files on disk, and then a server's, until `take` says that it has what it needs.
  template <class Taker>
  bool Offer(const std::vector<std::string>& candidates, const std::string& build_id, Taker take) {
    for (const std::string& path : candidates) {
      if (std::unique_ptr<ElfFile> file = ElfFile::Open(path); file != nullptr && take(std::move(file)))
        return true;
    }
    if (!use_debuginfod_) return false;
    const absl::StatusOr<std::string> path = FetchDebugFile(build_id);
    server_failure_ = std::string(path.status().message());
    if (!path.ok() || path->empty()) return false;
    found_.downloaded = true;
    std::unique_ptr<ElfFile> file = ElfFile::Open(*path);
    return file != nullptr && take(std::move(file));
  }

  std::string Missing(std::string_view file) const {
    return server_failure_.empty()
               ? fmt::format("{} of this build was not found. Name its folder with --debug-dir", file)
               : fmt::format("{} of this build is not on disk, and debuginfod failed: {}", file,
                             server_failure_);
  }

  bool TakeDebugInfo(ElfFile& file) {
    if (file.DebugInfo() == nullptr) {
      if (!file.why_unreadable().empty()) found_.problem = file.Unreadable(file.why_unreadable());
      return false;
    }
    found_.with_debug_info = &file;
    found_.problem.clear();
    return true;
  }

  void FindBinary() {
    for (const std::string& path : locations_.OfBinary()) {
      std::unique_ptr<ElfFile> file = ElfFile::Open(path);
      if (file != nullptr && IsSameBuild(*file, module_)) {
        found_.binary = std::move(file);
        return;
      }
      found_.other_build_seen |= file != nullptr;
    }
  }

  void FindDebugFile() {
    const auto link = found_.binary == nullptr ? std::nullopt : found_.binary->FindDebugLink();
    bool link_found = false;
    const auto take = [&](std::unique_ptr<ElfFile> file) {
      const bool has_crc = module_.build_id.empty() && link && file->Crc() == link->crc;
      if (!has_crc && (module_.build_id.empty() || file->BuildId() != module_.build_id)) return false;
      const bool complete = TakeDebugInfo(*file);
      link_found |= !file->FindDebugLink();
      if (complete || (found_.debug == nullptr && file->HasSection(".symtab")))
        found_.debug = std::move(file);
      return complete;
    };
    if (Offer(locations_.OfDebugFile(link ? link->name : ""), module_.build_id, take)) return;
    if (!found_.problem.empty()) return;
    if (link && !link_found) {
      found_.problem = Missing("the debug file " + link->name);
    } else if (!server_failure_.empty()) {
      found_.problem = Missing("a debug file") + ". If it was built without -g, there is none";
    }
  }

  void FindSupplement() {
    ElfFile& referrer = *found_.with_debug_info;
    const std::optional<ElfFile::SupplementLink> link = referrer.FindSupplementLink();
    if (!link) return;
    const auto take = [&](std::unique_ptr<ElfFile> file) {
      if (file->IdAsSupplement() != link->id) return false;
      if (file->DebugInfo() != nullptr) {
        found_.supplement = std::move(file);
        return true;
      }
      found_.problem = file->Unreadable(file->why_unreadable().empty()
                                            ? "libdw cannot open a dwz file that has only strings"
                                            : file->why_unreadable());
      return false;
    };
    if (Offer(locations_.OfPart(link->path, referrer.path(), link->id), link->id, take)) {
      found_.problem.clear();
      dwarf_setalt(referrer.DebugInfo(), found_.supplement->DebugInfo());
      return;
    }
    if (found_.problem.empty()) found_.problem = Missing("the dwz file " + link->path);
    // libdw takes any file at that path, and would give another build's names.
    if (dwarf_getalt(referrer.DebugInfo()) != nullptr) found_.with_debug_info = nullptr;
  }

  const ModuleIdentity& module_;
  const Locations locations_;
  const bool use_debuginfod_;
  std::string server_failure_;
  FoundFiles found_;
};

}  // namespace

ModuleIdentity IdentityOf(const ElfFile& file) {
  ModuleIdentity identity{file.path(), file.BuildId()};
  if (!identity.build_id.empty()) return identity;
  const struct stat status = file.file().Stat();
  identity.file_size = static_cast<uint64_t>(status.st_size);
  identity.file_mtime_ns =
      static_cast<uint64_t>(status.st_mtime) * kSecond + static_cast<uint64_t>(status.st_mtim.tv_nsec);
  return identity;
}

FoundFiles FindFiles(const ModuleIdentity& module, const SearchPaths& paths,
                     const ExtraLocations& elsewhere) {
  return FileSearch(module, paths, elsewhere).Run();
}

}  // namespace cudaledger::analyzer
