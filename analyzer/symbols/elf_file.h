// A program, library or debug file on disk.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/read/file.h"

namespace cudaledger {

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

  // Null if there is no debug info.
  Dwarf* DebugInfo();
  bool HasSection(std::string_view name) const;
  bool HasInterpreter() const;
  std::vector<std::string> NeededLibraries() const;

  // The mangled name of the function that covers the address, or null.
  const char* FunctionAt(uint64_t address);

 private:
  struct Function {
    uint64_t start;
    uint64_t size;
    const char* name;
    bool global;
  };

  ElfFile(std::string path, File file, Elf* elf)
      : path_(std::move(path)), file_(std::move(file)), elf_(elf) {}
  void LoadFunctions();

  std::string path_;
  File file_;
  Elf* elf_;
  std::optional<Dwarf*> dwarf_;
  std::optional<std::vector<Function>> functions_;
};

}  // namespace cudaledger
