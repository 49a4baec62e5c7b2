// Picks split files by their units' IDs, and leads libdw to them.
#include "analyzer/symbols/split_dwarf.h"

#include <dwarf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "analyzer/model/frame.h"

namespace cudaledger::analyzer {
namespace {

constexpr int kFirstElfutilsWithPackages = 191;

// A skeleton and its split unit have the same ID, which is a hash of the content.
std::set<uint64_t> UnitIds(Dwarf* dwarf) {
  std::set<uint64_t> ids;
  uint8_t type = 0;
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(dwarf, unit, &unit, nullptr, &type, nullptr, nullptr) == 0;) {
    uint64_t id = 0;
    dwarf_cu_info(unit, nullptr, nullptr, nullptr, nullptr, &id, nullptr, nullptr);
    if (type == DW_UT_skeleton || type == DW_UT_split_compile) ids.insert(id);
  }
  return ids;
}

const char* DwoName(Dwarf_Die skeleton) {
  Dwarf_Attribute value;
  const char* name = dwarf_formstring(dwarf_attr(&skeleton, DW_AT_dwo_name, &value));
  return name != nullptr ? name : dwarf_formstring(dwarf_attr(&skeleton, DW_AT_GNU_dwo_name, &value));
}

std::filesystem::path DwoPath(Dwarf_Die skeleton) {
  Dwarf_Attribute value;
  const char* folder = dwarf_formstring(dwarf_attr(&skeleton, DW_AT_comp_dir, &value));
  const char* name = DwoName(skeleton);
  return std::filesystem::path(folder != nullptr ? folder : "") / (name != nullptr ? name : "");
}

Dwarf_Die SplitUnit(Dwarf_Die skeleton) {
  Dwarf_Die split{};
  dwarf_cu_info(skeleton.cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
  return split;
}

std::string ThroughDescriptor(const ElfFile& file) {
  return fmt::format("/proc/self/fd/{}", file.file().fd());
}

absl::Status Unreadable(const ElfFile& file, std::string_view reason) {
  return absl::DataLossError(file.Unreadable(reason));
}

}  // namespace

std::unique_ptr<ElfFile> FindPackage(ElfFile& skeletons, const std::string& module_path,
                                     const Locations& locations) {
  std::vector<std::unique_ptr<ElfFile>> packages;
  std::set<std::pair<dev_t, ino_t>> seen;
  for (const std::string_view owner : std::set{FileName(module_path), FileName(skeletons.path())}) {
    for (const std::string& path : locations.OfPart(fmt::format("{}.dwp", owner), skeletons.path())) {
      std::unique_ptr<ElfFile> file = ElfFile::Open(path);
      if (file == nullptr || !file->HasSection(".debug_cu_index")) continue;
      const struct stat status = file->file().Stat();
      if (seen.emplace(status.st_dev, status.st_ino).second) packages.push_back(std::move(file));
    }
  }
  if (packages.size() < 2) return packages.empty() ? nullptr : std::move(packages.front());
  // A package has no build ID, and one from an earlier build shares the units that have not changed.
  const std::set<uint64_t> wanted = UnitIds(skeletons.DebugInfo());
  return std::move(*std::ranges::max_element(packages, {}, [&](const std::unique_ptr<ElfFile>& package) {
    return std::ranges::count_if(UnitIds(package->DebugInfo()),
                                 [&](uint64_t id) { return wanted.contains(id); });
  }));
}

SplitDwarf::~SplitDwarf() {
  dwarf_end(dwarf_);
  elf_end(elf_);
}

Dwarf_Die SplitDwarf::JoinThroughLinks(Dwarf_Off offset, const ElfFile* dwo) {
  std::error_code error;
  if (package_ != nullptr)
    std::filesystem::create_symlink(ThroughDescriptor(*package_), folder_ + "/module.dwp", error);
  if (dwo != nullptr) std::filesystem::create_symlink(ThroughDescriptor(*dwo), folder_ + "/d", error);
  if (elf_ == nullptr) {
    // libelf reads the mapping from here on, and libdw uses the descriptor only to learn the file's path.
    descriptor_ = File(fcntl(skeletons_.file().fd(), F_DUPFD_CLOEXEC, 0));
    elf_ = elf_begin(descriptor_.fd(), ELF_C_READ_MMAP_PRIVATE, nullptr);
    const File placeholder(open((folder_ + "/module").c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600));
    if (dup3(placeholder.fd(), descriptor_.fd(), O_CLOEXEC) >= 0)
      dwarf_ = dwarf_begin_elf(elf_, DWARF_C_READ, nullptr);
  }
  Dwarf_Die skeleton;
  if (dwarf_offdie(dwarf_, offset, &skeleton) == nullptr) return {};
  // The recorded name may be absolute. While libdw looks, our private copy has ".///d", of the same length.
  char* name = const_cast<char*>(DwoName(skeleton));
  const std::string recorded = name != nullptr ? name : "";
  if (dwo == nullptr || recorded.size() < 3) return SplitUnit(skeleton);
  std::ranges::copy(fmt::format(".{}d", std::string(recorded.size() - 2, '/')), name);
  const Dwarf_Die split = SplitUnit(skeleton);
  std::ranges::copy(recorded, name);
  return split;
}

absl::StatusOr<Dwarf_Die> SplitDwarf::UnitOf(Dwarf_Die skeleton) {
  if (const Dwarf_Die split = SplitUnit(skeleton); split.addr != nullptr) return split;

  const std::filesystem::path recorded = DwoPath(skeleton);
  absl::Status problem = absl::NotFoundError(
      fmt::format("neither {} nor a .dwp file of this build was found. Name its folder with --debug-dir",
                  recorded.string()));
  uint64_t id = 0;
  dwarf_cu_info(skeleton.cu, nullptr, nullptr, nullptr, nullptr, &id, nullptr, nullptr);
  std::unique_ptr<ElfFile> dwo;
  for (const std::string& path : locations_.OfPart(recorded, skeletons_.path())) {
    std::unique_ptr<ElfFile> file = ElfFile::Open(path);
    if (file == nullptr || !file->HasSection(".debug_abbrev.dwo") || file->HasSection(".debug_cu_index"))
      continue;
    if (UnitIds(file->DebugInfo()).contains(id)) {
      dwo = std::move(file);
      break;
    }
    if (!file->why_unreadable().empty()) problem = Unreadable(*file, file->why_unreadable());
  }
  if (dwo == nullptr && package_ == nullptr) return problem;
  if (dwo == nullptr && ElfutilsRelease() < kFirstElfutilsWithPackages)
    return Unreadable(*package_, ElfutilsLacks(".dwp files"));

  const bool first = folder_.empty();
  std::error_code error;
  if (first) folder_ = std::filesystem::temp_directory_path(error) / "cudaledger-XXXXXX";
  if (error || (first ? mkdtemp(folder_.data()) == nullptr : mkdir(folder_.c_str(), 0700) != 0)) {
    const std::string cause = error ? error.message() : std::strerror(errno);
    if (first) folder_.clear();
    return Unreadable(dwo != nullptr ? *dwo : *package_,
                      fmt::format("that takes a temporary folder ({}). Set TMPDIR", cause));
  }
  const Dwarf_Die split = JoinThroughLinks(dwarf_dieoffset(&skeleton), dwo.get());
  std::filesystem::remove_all(folder_, error);
  if (split.addr != nullptr) return split;
  if (dwo != nullptr) {
    return Unreadable(*dwo, dwo->HasSection(".debug_info")
                                ? "it is an object file, from -gsplit-dwarf=single. Make a .dwp file of it"
                                : dwarf_errmsg(-1));
  }
  return package_->DebugInfo() == nullptr ? Unreadable(*package_, package_->why_unreadable()) : problem;
}

}  // namespace cudaledger::analyzer
