// Indexes compilation units and their functions by address, and follows inlining inwards.
#include "analyzer/symbols/debug_info.h"

#include <dwarf.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "analyzer/symbols/names.h"

namespace cudaledger {
namespace {

constexpr int kDeepestNesting = 200;

template <class Visitor>
void ForEachChild(Dwarf_Die parent, Visitor visit) {
  Dwarf_Die child;
  for (bool more = dwarf_child(&parent, &child) == 0; more; more = dwarf_siblingof(&child, &child) == 0)
    visit(child);
}

const char* Text(Dwarf_Die& die, unsigned attribute) {
  Dwarf_Attribute value;
  return dwarf_formstring(dwarf_attr_integrate(&die, attribute, &value));
}

Dwarf_Word Number(Dwarf_Die& die, unsigned attribute) {
  Dwarf_Attribute value;
  Dwarf_Word number = 0;
  return dwarf_formudata(dwarf_attr(&die, attribute, &value), &number) == 0 ? number : 0;
}

// GCC gives no linkage name to functions that are local to a file.
std::string QualifiedName(Dwarf_Die die) {
  const char* own = dwarf_diename(&die);
  if (own == nullptr) return "";
  std::string name = own;
  for (const unsigned reference : {DW_AT_abstract_origin, DW_AT_specification}) {
    Dwarf_Attribute value;
    if (Dwarf_Die target; dwarf_formref_die(dwarf_attr(&die, reference, &value), &target) != nullptr)
      die = target;
  }
  Dwarf_Die* scopes = nullptr;
  const int count = dwarf_getscopes_die(&die, &scopes);
  for (int i = 1; i < count; ++i) {
    const int tag = dwarf_tag(&scopes[i]);
    const bool is_type = tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
    const char* scope =
        is_type || tag == DW_TAG_namespace || tag == DW_TAG_subprogram ? dwarf_diename(&scopes[i]) : nullptr;
    if (scope != nullptr) name.insert(0, std::string(scope) + "::");
    if (scope == nullptr && is_type && name == "operator()") name = "{lambda}";
  }
  std::free(scopes);
  return name;
}

SourcePlace Named(Dwarf_Die die) {
  const char* linkage = Text(die, DW_AT_linkage_name);
  if (linkage == nullptr) linkage = Text(die, DW_AT_MIPS_linkage_name);
  return {linkage != nullptr ? Demangle(linkage) : QualifiedName(die), linkage != nullptr, "", 0};
}

std::string FullPath(Dwarf_Die unit, const char* file) {
  if (file == nullptr) return "";
  const char* folder = Text(unit, DW_AT_comp_dir);
  const bool joined = folder == nullptr || std::string_view(file).starts_with(folder);
  return (std::filesystem::path(joined ? "" : folder) / file).lexically_normal();
}

bool IsSourceFile(std::string_view file) {
  constexpr std::string_view kEndings[] = {".c",  ".cc", ".cpp", ".cxx", ".C",
                                           ".cu", ".s",  ".S",   ".f90", ".F90"};
  return std::ranges::any_of(kEndings, [&](std::string_view ending) { return file.ends_with(ending); });
}

// Appends the inlined calls in `scope` that cover the address, outermost first.
void AddInlined(Dwarf_Die scope, uint64_t address, int depth, std::vector<Dwarf_Die>& chain) {
  bool found = depth > kDeepestNesting;
  ForEachChild(scope, [&](Dwarf_Die child) {
    const int tag = dwarf_tag(&child);
    if (found || tag == DW_TAG_subprogram || dwarf_haspc(&child, address) != 1) return;
    found = true;
    if (tag == DW_TAG_inlined_subroutine) chain.push_back(child);
    AddInlined(child, address, depth + 1, chain);
  });
}

}  // namespace

void DebugInfo::AddRanges(Dwarf_Die die, std::vector<Range>& ranges) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
    // The linker leaves code that it discarded at address 0 or 1.
    if (start > 1 && start < end) ranges.push_back({start, end, die});
  }
}

void DebugInfo::AddFunctions(Dwarf_Die parent, int depth, std::vector<Range>& ranges) {
  if (depth > kDeepestNesting) return;
  ForEachChild(parent, [&](Dwarf_Die child) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_subprogram) AddRanges(child, ranges);
    if (tag != DW_TAG_inlined_subroutine && dwarf_haschildren(&child) != 0)
      AddFunctions(child, depth + 1, ranges);
  });
}

const DebugInfo::Range* DebugInfo::Find(const std::vector<Range>& ranges, uint64_t address) {
  const auto after = std::ranges::upper_bound(ranges, address, {}, &Range::start);
  return after != ranges.begin() && address < std::prev(after)->end ? &*std::prev(after) : nullptr;
}

DebugInfo::DebugInfo(Dwarf* dwarf) {
  Dwarf_Die unit;
  for (Dwarf_CU* at = nullptr; dwarf_get_units(dwarf, at, &at, nullptr, nullptr, &unit, nullptr) == 0;)
    AddRanges(unit, units_);
  // Several units may claim one inline function. The linker kept the first one's code, so that goes last.
  std::ranges::reverse(units_);
  std::ranges::stable_sort(units_, {}, &Range::start);
}

std::vector<SourcePlace> DebugInfo::At(uint64_t address) {
  const Range* range = Find(units_, address);
  if (range == nullptr) return {};
  Dwarf_Die unit = range->die;
  const auto [known, fresh] = functions_by_unit_.try_emplace(dwarf_dieoffset(&unit));
  // With -gsplit-dwarf the functions are in another file.
  uint8_t type = 0;
  Dwarf_Die split{};
  dwarf_cu_info(unit.cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr);
  if (fresh) {
    AddFunctions(type == DW_UT_skeleton && split.addr != nullptr ? split : unit, 0, known->second);
    std::ranges::stable_sort(known->second, {}, &Range::start);
  }

  std::string file;
  int line = 0;
  if (Dwarf_Line* row = dwarf_getsrc_die(&unit, address); row != nullptr && dwarf_lineno(row, &line) == 0) {
    file = FullPath(unit, dwarf_linesrc(row, nullptr, nullptr));
  }
  const Range* function = Find(known->second, address);
  // When the .dwo is missing, a header's line may be inlined into any function.
  if (type == DW_UT_skeleton && split.addr == nullptr && !IsSourceFile(file)) return {};
  if (function == nullptr) return {{"", false, line == 0 ? "" : file, line}};
  std::vector<Dwarf_Die> chain{function->die};
  AddInlined(function->die, address, 0, chain);

  Dwarf_Files* files = nullptr;
  if (dwarf_getsrcfiles(&unit, &files, nullptr) != 0) files = nullptr;
  std::vector<SourcePlace> places;
  for (auto die = chain.rbegin(); die != chain.rend(); ++die) {
    SourcePlace& place = places.emplace_back(Named(*die));
    place.file = std::exchange(
        file, FullPath(unit, dwarf_filesrc(files, Number(*die, DW_AT_call_file), nullptr, nullptr)));
    place.line = std::exchange(line, static_cast<int>(Number(*die, DW_AT_call_line)));
  }
  // A call that the compiler merged from two lines has none, but is still in its function's file.
  if (places.front().line == 0) {
    // Older libdw gives nothing for DWARF 5's file 0, which is the unit's own.
    const char* declared = dwarf_decl_file(&chain.back());
    places.front().file = FullPath(unit, declared != nullptr ? declared : dwarf_diename(&unit));
  }
  return places;
}

}  // namespace cudaledger
