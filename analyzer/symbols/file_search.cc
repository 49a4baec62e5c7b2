// Looks in the places that gdb does, and checks each candidate's build ID.
#include "analyzer/symbols/file_search.h"

#include <fmt/core.h>

#include "analyzer/symbols/names.h"

namespace cudaledger {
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

std::vector<std::string> DebugCandidates(const ModuleIdentity& module, const SearchPaths& paths,
                                         const Whereabouts& elsewhere, const ElfFile* binary) {
  const std::string name(FileName(module.path));
  const std::string folder = module.path.substr(0, module.path.size() - name.size());
  std::vector<std::string> names{name + ".debug", name};
  if (const auto link = binary == nullptr ? std::nullopt : binary->FindDebugLink())
    names.insert(names.begin(), link->name);

  std::vector<std::string> roots = paths.debug_dirs;
  roots.push_back(paths.sysroot + "/usr/lib/debug");
  std::vector<std::string> folders{paths.sysroot + folder, paths.sysroot + folder + ".debug/"};
  if (!elsewhere.root.empty()) {
    roots.push_back(elsewhere.root + "/usr/lib/debug");
    folders.insert(folders.end(), {elsewhere.root + folder, elsewhere.root + folder + ".debug/"});
  }
  std::vector<std::string> candidates;
  for (const std::string& root : roots) {
    if (module.build_id.size() > 2) {
      candidates.push_back(fmt::format("{}/.build-id/{}/{}.debug", root, module.build_id.substr(0, 2),
                                       module.build_id.substr(2)));
    }
    folders.insert(folders.end(), {root + "/", root + folder});
  }
  for (const std::string& place : folders) {
    for (const std::string& file : names) candidates.push_back(place + file);
  }
  candidates.insert(candidates.end(), elsewhere.files.begin(), elsewhere.files.end());
  return candidates;
}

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

FoundFiles FindFiles(const ModuleIdentity& module, const SearchPaths& paths, const Whereabouts& elsewhere) {
  FoundFiles found;
  std::vector<std::string> candidates{paths.sysroot + module.path};
  for (const std::string& root : paths.debug_dirs) {
    candidates.insert(candidates.end(),
                      {fmt::format("{}/{}", root, FileName(module.path)), root + module.path});
  }
  if (!paths.sysroot.empty()) candidates.push_back(module.path);
  if (!elsewhere.root.empty()) candidates.push_back(elsewhere.root + module.path);
  candidates.insert(candidates.end(), elsewhere.files.begin(), elsewhere.files.end());
  for (const std::string& path : candidates) {
    std::unique_ptr<ElfFile> file = ElfFile::Open(path);
    if (file != nullptr && IsSameBuild(*file, module)) {
      found.binary = std::move(file);
      break;
    }
    found.other_build_seen |= file != nullptr;
  }
  if (found.binary != nullptr && found.binary->DebugInfo() != nullptr) return found;

  const auto link = found.binary == nullptr ? std::nullopt : found.binary->FindDebugLink();
  for (const std::string& path : DebugCandidates(module, paths, elsewhere, found.binary.get())) {
    std::unique_ptr<ElfFile> file = ElfFile::Open(path);
    if (file == nullptr || (!file->HasSection(".symtab") && file->DebugInfo() == nullptr)) continue;
    if (module.build_id.empty() ? !link || file->Crc() != link->crc : file->BuildId() != module.build_id)
      continue;
    if (found.debug == nullptr || file->DebugInfo() != nullptr) found.debug = std::move(file);
    if (found.debug->DebugInfo() != nullptr) break;
  }
  return found;
}

}  // namespace cudaledger
