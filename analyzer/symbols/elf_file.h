// A program, library or debug file on disk.
#pragma once

#include <elfutils/libdw.h>
#include <elfutils/libdwfl.h>

#include <memory>
#include <optional>
#include <vector>

#include "analyzer/os/file.h"

namespace cudaledger::analyzer {

// Of the elfutils in use, such as 192 for 0.192.
int ElfutilsRelease();
// Tells the user that it is too old for `feature`, and what to do.
std::string ElfutilsLacks(std::string_view feature);

class ElfFile {
 public:
  // Null if the file is missing or is not ELF.
  static std::unique_ptr<ElfFile> Open(const std::string& path);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  const std::string& path() const { return path_; }
  const File& file() const { return file_; }
  // In hexadecimal; empty if there is none.
  std::string BuildId() const;

  struct DebugLink {
    std::string name;
    uint32_t crc;
  };
  std::optional<DebugLink> FindDebugLink() const;
  uint32_t Crc() const;

  // The file into which dwz has moved what several debug files share. The IDs are in hexadecimal.
  struct SupplementLink {
    std::string path;
    std::string id;
  };
  std::optional<SupplementLink> FindSupplementLink();
  std::string IdAsSupplement() const;

  // Null if there is no debug info, or if it cannot be read.
  Dwarf* DebugInfo();
  // Empty unless DebugInfo has met some that cannot be read.
  const std::string& why_unreadable() const { return why_unreadable_; }
  // Tells the user so.
  std::string Unreadable(std::string_view reason) const;

  bool HasSection(std::string_view name) const { return FindSection(name) != nullptr; }
  bool HasInterpreter() const;
  std::vector<std::string> NeededLibraries() const;

  // The mangled name of the function or variable that covers the address, or null.
  const char* SymbolAt(uint64_t address);

 private:
  struct Symbol {
    uint64_t start;
    uint64_t size;
    const char* name;
    bool global;
  };

  ElfFile(std::string path, File file, Elf* elf)
      : path_(std::move(path)), file_(std::move(file)), elf_(elf) {}
  Elf_Scn* FindSection(std::string_view name) const;
  void AddSymbol(const GElf_Sym& symbol, const char* name);
  void LoadSymbolSections();
  void LoadStrippedSymbols();

  std::string path_;
  File file_;
  Elf* elf_;
  std::optional<Dwarf*> dwarf_;
  std::string why_unreadable_;
  Dwfl* session_ = nullptr;
  std::optional<std::vector<Symbol>> symbols_;
  bool has_functions_ = false;
};

}  // namespace cudaledger::analyzer
