// Reads sections, notes and symbols through libelf and libdwfl.
#include "analyzer/symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <fmt/format.h>
#include <gelf.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <climits>
#include <tuple>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "analyzer/symbols/debug_info.h"
#include "format/holders.h"

namespace cudaledger::analyzer {
namespace {

// Calls `visit(header, section)`.
template <class Visitor>
void ForEachSection(Elf* elf, Visitor visit) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    if (GElf_Shdr header; gelf_getshdr(section, &header) != nullptr) visit(header, section);
  }
}

std::string InHexadecimal(const void* bytes, ssize_t size) {
  return size <= 0 ? ""
                   : absl::BytesToHexString({static_cast<const char*>(bytes), static_cast<size_t>(size)});
}

// libdw passes over a section that it cannot decompress, and then gives part of the truth or nothing.
std::string WhyStillCompressed(Elf_Scn* section) {
  constexpr GElf_Word kZstd = 2;
  constexpr int kFirstElfutilsWithZstd = 189;
  GElf_Chdr header;
  if (gelf_getchdr(section, &header) == nullptr || elf_compress(section, 0, 0) >= 0) return "";
  return header.ch_type == kZstd && ElfutilsRelease() < kFirstElfutilsWithZstd ? ElfutilsLacks("zstd")
                                                                               : elf_errmsg(-1);
}

// DWARF 5's .debug_sup: two bytes of version, a flag, a path, and a checksum after its length.
struct SupSection {
  bool is_supplement;
  ElfFile::SupplementLink link;
};

std::optional<SupSection> ReadSup(Elf_Scn* section) {
  const Elf_Data* data = elf_rawdata(section, nullptr);
  if (data == nullptr) return std::nullopt;
  const std::string_view bytes(static_cast<const char*>(data->d_buf), data->d_size);
  const size_t end = bytes.find('\0', 3);
  if (end == std::string_view::npos || end + 2 >= bytes.size()) return std::nullopt;
  const std::string_view checksum = bytes.substr(end + 2, static_cast<uint8_t>(bytes[end + 1]));
  return SupSection{
      bytes[2] != 0,
      {std::string(bytes.substr(3, end - 3)), InHexadecimal(checksum.data(), std::ssize(checksum))}};
}

}  // namespace

int ElfutilsRelease() {
  int release = 0;
  return absl::SimpleAtoi(absl::StripPrefix(dwfl_version(nullptr), "0."), &release) ? release : INT_MAX;
}

std::string ElfutilsLacks(std::string_view feature) {
  return fmt::format(
      "elfutils {} does not support {}. Use a released cudaledger, or build it after scripts/setup.sh",
      dwfl_version(nullptr), feature);
}

std::unique_ptr<ElfFile> ElfFile::Open(const std::string& path) {
  elf_version(EV_CURRENT);
  absl::StatusOr<File> file = File::Open(path);
  Elf* elf = file.ok() ? elf_begin(file->fd(), ELF_C_READ_MMAP, nullptr) : nullptr;
  if (elf == nullptr) return nullptr;
  std::unique_ptr<ElfFile> opened(new ElfFile(path, *std::move(file), elf));
  return elf_kind(elf) == ELF_K_ELF ? std::move(opened) : nullptr;
}

ElfFile::~ElfFile() {
  if (dwarf_) dwarf_end(*dwarf_);
  dwfl_end(session_);
  elf_end(elf_);
}

std::string ElfFile::BuildId() const {
  const void* bytes = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf_, &bytes);
  return InHexadecimal(bytes, size);
}

std::optional<ElfFile::DebugLink> ElfFile::FindDebugLink() const {
  GElf_Word crc = 0;
  const char* name = dwelf_elf_gnu_debuglink(elf_, &crc);
  return name == nullptr ? std::nullopt : std::optional(DebugLink{name, crc});
}

uint32_t ElfFile::Crc() const {
  size_t size = 0;
  const char* bytes = elf_rawfile(elf_, &size);
  return static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes), size));
}

std::optional<ElfFile::SupplementLink> ElfFile::FindSupplementLink() {
  if (const auto sup = ReadSup(FindSection(".debug_sup")); sup && !sup->is_supplement) return sup->link;
  const char* path = nullptr;
  const void* id = nullptr;
  const ssize_t size = DebugInfo() == nullptr ? 0 : dwelf_dwarf_gnu_debugaltlink(DebugInfo(), &path, &id);
  return size <= 0 ? std::nullopt : std::optional(SupplementLink{path, InHexadecimal(id, size)});
}

std::string ElfFile::IdAsSupplement() const {
  const auto sup = ReadSup(FindSection(".debug_sup"));
  return sup && sup->is_supplement ? sup->link.id : BuildId();
}

Dwarf* ElfFile::DebugInfo() {
  if (dwarf_) return *dwarf_;
  dwarf_ = nullptr;
  if (!HasSection(".debug_info") && !HasSection(".zdebug_info") && !HasSection(".debug_info.dwo"))
    return nullptr;
  Dwarf* dwarf = dwarf_begin_elf(elf_, DWARF_C_READ, nullptr);
  if (dwarf == nullptr) why_unreadable_ = dwarf_errmsg(-1);
  for (const char* needed :
       {"info", "abbrev", "str", "str_offsets", "line", "line_str", "addr", "ranges", "rnglists"}) {
    for (const char* ending : {"", ".dwo"}) {
      std::string why = WhyStillCompressed(FindSection(fmt::format(".debug_{}{}", needed, ending)));
      if (!why.empty()) why_unreadable_ = std::move(why);
    }
  }
  if (why_unreadable_.empty()) return *(dwarf_ = dwarf);
  dwarf_end(dwarf);
  return nullptr;
}

std::string ElfFile::Unreadable(std::string_view reason) const {
  return fmt::format("debug info is present in {} but cannot be read: {}", path_, reason);
}

Elf_Scn* ElfFile::FindSection(std::string_view name) const {
  size_t names = 0;
  Elf_Scn* found = nullptr;
  if (elf_getshdrstrndx(elf_, &names) != 0) return nullptr;
  ForEachSection(elf_, [&](const GElf_Shdr& header, Elf_Scn* section) {
    const char* own = elf_strptr(elf_, names, header.sh_name);
    if (found == nullptr && own != nullptr && own == name && header.sh_type != SHT_NOBITS) found = section;
  });
  return found;
}

bool ElfFile::HasInterpreter() const {
  GElf_Phdr header;
  for (int i = 0; gelf_getphdr(elf_, i, &header) != nullptr; ++i) {
    if (header.p_type == PT_INTERP) return true;
  }
  return false;
}

std::vector<std::string> ElfFile::NeededLibraries() const {
  std::vector<std::string> needed;
  ForEachSection(elf_, [&](const GElf_Shdr& header, Elf_Scn* section) {
    Elf_Data* data = header.sh_type == SHT_DYNAMIC ? elf_getdata(section, nullptr) : nullptr;
    GElf_Dyn entry;
    for (int i = 0; data != nullptr && gelf_getdyn(data, i, &entry) != nullptr; ++i) {
      const char* name =
          entry.d_tag == DT_NEEDED ? elf_strptr(elf_, header.sh_link, entry.d_un.d_val) : nullptr;
      if (name != nullptr) needed.emplace_back(name);
    }
  });
  return needed;
}

void ElfFile::AddSymbol(const GElf_Sym& symbol, const char* name) {
  const int type = GELF_ST_TYPE(symbol.st_info);
  if ((type != STT_FUNC && type != STT_OBJECT && type != STT_TLS) || symbol.st_shndx == SHN_UNDEF ||
      symbol.st_size == 0 || name == nullptr)
    return;
  symbols_->push_back({symbol.st_value | (type == STT_TLS ? format::Holding::kThreadLocalOffset : 0),
                       symbol.st_size, name, GELF_ST_BIND(symbol.st_info) != STB_LOCAL});
  has_functions_ |= type == STT_FUNC;
}

// Both tables. libdwfl reads only .symtab, from which `strip --keep-symbol` removes even the exported names.
void ElfFile::LoadSymbolSections() {
  ForEachSection(elf_, [&](const GElf_Shdr& header, Elf_Scn* section) {
    Elf_Data* data = header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM
                         ? elf_getdata(section, nullptr)
                         : nullptr;
    GElf_Sym symbol;
    for (int i = 0; data != nullptr && gelf_getsym(data, i, &symbol) != nullptr; ++i)
      AddSymbol(symbol, elf_strptr(elf_, header.sh_link, symbol.st_name));
  });
}

// libdwfl unpacks MiniDebugInfo, and finds the exported names even without section headers.
void ElfFile::LoadStrippedSymbols() {
  // Its own search for debug files knows neither --sysroot nor when debuginfod may be asked.
  static constexpr Dwfl_Callbacks kNoSearch = {nullptr, [](auto...) { return -1; }, nullptr, nullptr};
  session_ = dwfl_begin(&kNoSearch);
  const int fd = session_ == nullptr ? -1 : fcntl(file_.fd(), F_DUPFD_CLOEXEC, 0);
  if (fd < 0) return;
  Dwfl_Module* module = dwfl_report_elf(session_, "", path_.c_str(), fd, 0, true);
  if (module == nullptr) close(fd);
  dwfl_report_end(session_, nullptr, nullptr);
  for (int i = 0, count = dwfl_module_getsymtab(module); i < count; ++i) {
    GElf_Sym symbol{};
    GElf_Addr address = 0;
    const char* name = dwfl_module_getsym_info(module, i, &symbol, &address, nullptr, nullptr, nullptr);
    AddSymbol(symbol, name);
  }
}

// Not dwfl_module_addrinfo, which scans the whole table and gives a symbol without a size all that follows
// it.
const char* ElfFile::SymbolAt(uint64_t address) {
  if (!symbols_) {
    symbols_.emplace();
    LoadSymbolSections();
    if (!has_functions_ || HasSection(".gnu_debugdata")) LoadStrippedSymbols();
    // Of several names for one function, the last wins: a global one.
    std::ranges::stable_sort(*symbols_, {},
                             [](const Symbol& symbol) { return std::tuple(symbol.start, symbol.global); });
  }
  const auto after = std::ranges::upper_bound(*symbols_, address, {}, &Symbol::start);
  if (after == symbols_->begin()) return nullptr;
  // In a stripped library, the nearest symbol is usually another function's.
  const Symbol& symbol = *std::prev(after);
  return address - symbol.start < symbol.size ? symbol.name : nullptr;
}

}  // namespace cudaledger::analyzer
