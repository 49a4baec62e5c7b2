// Finds the source lines and inlined functions at an address, through libdw.
#pragma once

#include <elfutils/libdw.h>

#include <map>

#include "analyzer/symbols/split_dwarf.h"

namespace cudaledger::analyzer {

struct SourcePlace {
  std::string function;  // Demangled; empty if unknown.
  bool has_linkage_name = false;
  std::string file;
  int line = 0;
};

class DebugInfo {
 public:
  // `package` is the .dwp file, or null. Both files must outlast this.
  DebugInfo(ElfFile& file, ElfFile* package, Locations locations);

  // Innermost first; all but the last were inlined. Empty if nothing covers the address.
  std::vector<SourcePlace> At(uint64_t address);
  // Why At may know less than the compiler wrote; else empty.
  const std::string& ProblemAt(uint64_t address);

 private:
  struct Range {
    uint64_t start;
    uint64_t end;
    Dwarf_Die die;
  };

  struct Unit {
    std::vector<Range> functions;
    std::string problem;  // Why its split part is missing.
  };

  const Unit& Load(Dwarf_Die unit);
  static void AddRanges(Dwarf_Die die, std::vector<Range>& ranges);
  static void AddFunctions(Dwarf_Die parent, int depth, std::vector<Range>& ranges);
  static const Range* Find(const std::vector<Range>& ranges, uint64_t address);

  // An index of our own: clang writes no .debug_aranges, and libdw's scope search misses lambdas.
  std::vector<Range> units_;
  std::map<Dwarf_Off, Unit> loaded_;
  SplitDwarf split_;
  std::string damage_;  // Why units may be missing from the index.
};

}  // namespace cudaledger::analyzer
