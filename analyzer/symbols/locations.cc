// Lists the places that gdb looks in, also under a sysroot and in a container.
#include "analyzer/symbols/locations.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "analyzer/model/frame.h"

namespace cudaledger::analyzer {
namespace {

constexpr int kMaxLinks = 40;

// Follows symbolic links as the machine whose root this is would: an absolute one starts again at the root.
std::filesystem::path FollowInRoot(const std::string& root, const std::filesystem::path& path,
                                   int& links_left) {
  std::filesystem::path reached = "/";
  for (const std::filesystem::path& part : path.relative_path()) {
    if (part.empty() || part == ".") continue;
    reached = part == ".." ? reached.parent_path() : reached / part;
    std::error_code no_link;
    const std::filesystem::path target = std::filesystem::read_symlink(root + reached.string(), no_link);
    if (!no_link && links_left-- > 0)
      reached = FollowInRoot(root, reached.parent_path() / target, links_left);
  }
  return reached;
}

// Both readings, since a sysroot that was put together by hand may have links to this machine's folders.
void AddInRoot(const std::string& root, const std::string& path, std::vector<std::string>& candidates) {
  candidates.push_back(root + path);
  if (root.empty()) return;
  int links_left = kMaxLinks;
  const std::string followed = FollowInRoot(root, path, links_left);
  if (followed != path) candidates.push_back(root + followed);
}

}  // namespace

std::vector<std::string> Locations::OfBinary() const {
  std::vector<std::string> candidates;
  AddInRoot(paths_.sysroot, module_.path, candidates);
  for (const std::string& folder : paths_.debug_dirs) {
    candidates.insert(candidates.end(),
                      {fmt::format("{}/{}", folder, FileName(module_.path)), folder + module_.path});
  }
  if (!paths_.sysroot.empty()) candidates.push_back(module_.path);
  if (!elsewhere_.root.empty()) AddInRoot(elsewhere_.root, module_.path, candidates);
  candidates.insert(candidates.end(), elsewhere_.files.begin(), elsewhere_.files.end());
  return candidates;
}

std::vector<Locations::Folder> Locations::DebugRoots() const {
  std::vector<Folder> roots;
  roots.reserve(paths_.debug_dirs.size() + 2);
  for (const std::string& folder : paths_.debug_dirs) roots.push_back({"", folder});
  roots.push_back({paths_.sysroot, "/usr/lib/debug"});
  if (!elsewhere_.root.empty()) roots.push_back({elsewhere_.root, "/usr/lib/debug"});
  return roots;
}

std::vector<std::string> Locations::InDebugFolders(const std::string& build_id,
                                                   const std::vector<std::string>& names) const {
  const std::string own = module_.path.substr(0, module_.path.size() - FileName(module_.path).size());
  std::vector<Folder> folders{{paths_.sysroot, own}, {paths_.sysroot, own + ".debug/"}};
  if (!elsewhere_.root.empty())
    folders.insert(folders.end(), {{elsewhere_.root, own}, {elsewhere_.root, own + ".debug/"}});
  std::vector<std::string> candidates;
  for (const auto& [root, path] : DebugRoots()) {
    if (build_id.size() > 2) {
      AddInRoot(root,
                fmt::format("{}/.build-id/{}/{}.debug", path, build_id.substr(0, 2), build_id.substr(2)),
                candidates);
    }
    folders.insert(folders.end(), {{root, path + "/"}, {root, path + own}});
  }
  for (const auto& [root, path] : folders) {
    for (const std::string& name : names) AddInRoot(root, path + name, candidates);
  }
  candidates.insert(candidates.end(), elsewhere_.files.begin(), elsewhere_.files.end());
  return candidates;
}

std::vector<std::string> Locations::OfDebugFile(const std::string& link) const {
  const std::string name(FileName(module_.path));
  std::vector<std::string> names{name + ".debug", name};
  if (!link.empty()) names.insert(names.begin(), link);
  return InDebugFolders(module_.build_id, names);
}

std::vector<std::string> Locations::OfPart(const std::filesystem::path& recorded, const std::string& referrer,
                                           const std::string& build_id) const {
  std::vector<std::string> candidates;
  if (recorded.is_absolute()) {
    AddInRoot(paths_.sysroot, recorded, candidates);
    if (!paths_.sysroot.empty()) candidates.push_back(recorded);
    if (!elsewhere_.root.empty()) AddInRoot(elsewhere_.root, recorded, candidates);
  }
  std::vector<std::string> tails;
  for (std::string tail = recorded.lexically_normal().relative_path(); !tail.empty();) {
    tails.push_back(tail);
    const size_t slash = tail.find('/');
    tail.erase(0, slash == std::string::npos ? slash : slash + 1);
  }
  // Under .build-id, the referrer is a link to the file that a relative path starts from.
  std::error_code error;
  for (const std::filesystem::path& file : {{referrer}, std::filesystem::canonical(referrer, error)}) {
    if (file.empty()) continue;
    for (const std::string& tail : tails) candidates.push_back(file.parent_path() / tail);
  }
  const std::vector<std::string> others = InDebugFolders(build_id, tails);
  candidates.insert(candidates.end(), others.begin(), others.end());
  return candidates;
}

}  // namespace cudaledger::analyzer
