// Indexes compilation units and their functions by address, and follows inlining inwards.
#include "analyzer/symbols/debug_info.h"

#include <dwarf.h>

#include <algorithm>

#include "analyzer/symbols/names.h"

namespace cudaledger::analyzer {
namespace {

constexpr int kDeepestNesting = 200;
constexpr int kMaxChain = 16;

template <class Visitor>
void ForEachChild(Dwarf_Die parent, Visitor visit) {
  Dwarf_Die child;
  for (bool more = dwarf_child(&parent, &child) == 0; more; more = dwarf_siblingof(&child, &child) == 0)
    visit(child);
}

// The function that `die` is an instance of, or the declaration that it defines.
std::optional<Dwarf_Die> Original(Dwarf_Die die) {
  Dwarf_Attribute value;
  if (dwarf_attr(&die, DW_AT_abstract_origin, &value) == nullptr &&
      dwarf_attr(&die, DW_AT_specification, &value) == nullptr)
    return std::nullopt;
  Dwarf_Die target;
  if (value.form != DW_FORM_ref_sup4 && value.form != DW_FORM_ref_sup8)
    return dwarf_formref_die(&value, &target) != nullptr ? std::optional(target) : std::nullopt;
  // Before 0.196, libdw follows these into the wrong file, also in dwarf_attr_integrate and dwarf_diename.
  value.form = value.form == DW_FORM_ref_sup4 ? DW_FORM_data4 : DW_FORM_data8;
  Dwarf_Word offset = 0;
  const bool found = dwarf_formudata(&value, &offset) == 0 &&
                     dwarf_offdie(dwarf_getalt(dwarf_cu_getdwarf(die.cu)), offset, &target) != nullptr;
  return found ? std::optional(target) : std::nullopt;
}

// The first of `die` and its originals that has the attribute.
std::optional<Dwarf_Die> DieWith(std::optional<Dwarf_Die> die, unsigned attribute) {
  for (int depth = 0; die && depth < kMaxChain; die = Original(*die), ++depth) {
    if (dwarf_hasattr(&*die, attribute) != 0) return die;
  }
  return std::nullopt;
}

const char* Text(Dwarf_Die die, unsigned attribute) {
  std::optional<Dwarf_Die> holder = DieWith(die, attribute);
  Dwarf_Attribute value;
  return holder ? dwarf_formstring(dwarf_attr(&*holder, attribute, &value)) : nullptr;
}

Dwarf_Word Number(Dwarf_Die& die, unsigned attribute) {
  Dwarf_Attribute value;
  Dwarf_Word number = 0;
  return dwarf_formudata(dwarf_attr(&die, attribute, &value), &number) == 0 ? number : 0;
}

// The entries that enclose `die`, innermost first. dwarf_getscopes_die would walk through the whole unit, and
// loses its way in a DWARF 5 dwz file.
std::vector<Dwarf_Die> Scopes(Dwarf_Die die) {
  std::vector<Dwarf_Die> scopes;
  Dwarf_Die scope;
  if (dwarf_diecu(&die, &scope, nullptr, nullptr) == nullptr) return {};
  while (scope.addr != die.addr) {
    if (scopes.size() > kDeepestNesting) return {};
    scopes.insert(scopes.begin(), scope);
    // An entry lies after its parent, and before the parent's next sibling.
    ForEachChild(scope, [&](Dwarf_Die child) {
      if (child.addr <= die.addr) scope = child;
    });
  }
  return scopes;
}

// GCC gives no linkage name to functions that are local to a file.
std::string QualifiedName(Dwarf_Die die) {
  const char* own = Text(die, DW_AT_name);
  if (own == nullptr) return "";
  std::string name = own;
  for (int depth = 0; depth < kMaxChain && Original(die); ++depth) die = Original(die).value_or(die);
  for (Dwarf_Die outer : Scopes(die)) {
    const int tag = dwarf_tag(&outer);
    const bool is_type = tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
    const char* scope =
        is_type || tag == DW_TAG_namespace || tag == DW_TAG_subprogram ? Text(outer, DW_AT_name) : nullptr;
    if (scope != nullptr) name.insert(0, std::string(scope) + "::");
    if (scope == nullptr && is_type && name == "operator()") name = "{lambda}";
  }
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

const char* DeclaringFile(Dwarf_Die function, Dwarf_Files* units_files) {
  std::optional<Dwarf_Die> holder = DieWith(function, DW_AT_decl_file);
  if (!holder) return nullptr;
  uint8_t type = 0;
  dwarf_cu_info(holder->cu, nullptr, &type, nullptr, nullptr, nullptr, nullptr, nullptr);
  // A split unit has its skeleton's files. libdw 0.188 aborts if it is asked for them.
  return type == DW_UT_split_compile
             ? dwarf_filesrc(units_files, Number(*holder, DW_AT_decl_file), nullptr, nullptr)
             : dwarf_decl_file(&*holder);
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

DebugInfo::DebugInfo(ElfFile& file, ElfFile* package, Locations locations)
    : split_(file, package, std::move(locations)) {
  Dwarf_Die unit;
  int status = 0;
  for (Dwarf_CU* at = nullptr;
       (status = dwarf_get_units(file.DebugInfo(), at, &at, nullptr, nullptr, &unit, nullptr)) == 0;) {
    if (unit.addr == nullptr) damage_ = file.Unreadable("a unit is of an unknown type or DWARF version");
    if (unit.addr != nullptr) AddRanges(unit, units_);
  }
  if (status < 0) damage_ = file.Unreadable(dwarf_errmsg(-1));
  // Several units may claim one inline function. The linker kept the first one's code, so that goes last.
  std::ranges::reverse(units_);
  std::ranges::stable_sort(units_, {}, &Range::start);
}

const DebugInfo::Unit& DebugInfo::Load(Dwarf_Die unit) {
  const auto [entry, fresh] = loaded_.try_emplace(dwarf_dieoffset(&unit));
  Unit& loaded = entry->second;
  if (!fresh) return loaded;
  // With -gsplit-dwarf the functions are in another file.
  uint8_t type = 0;
  dwarf_cu_info(unit.cu, nullptr, &type, nullptr, nullptr, nullptr, nullptr, nullptr);
  const absl::StatusOr<Dwarf_Die> whole = type == DW_UT_skeleton ? split_.UnitOf(unit) : unit;
  loaded.problem = std::string(whole.status().message());
  AddFunctions(whole.value_or(unit), 0, loaded.functions);
  std::ranges::stable_sort(loaded.functions, {}, &Range::start);
  return loaded;
}

const std::string& DebugInfo::ProblemAt(uint64_t address) {
  const Range* range = Find(units_, address);
  return range == nullptr ? damage_ : Load(range->die).problem;
}

std::vector<SourcePlace> DebugInfo::At(uint64_t address) {
  const Range* range = Find(units_, address);
  if (range == nullptr) return {};
  Dwarf_Die unit = range->die;
  const Unit& loaded = Load(unit);

  std::string file;
  int line = 0;
  if (Dwarf_Line* row = dwarf_getsrc_die(&unit, address); row != nullptr && dwarf_lineno(row, &line) == 0) {
    file = FullPath(unit, dwarf_linesrc(row, nullptr, nullptr));
  }
  const Range* function = Find(loaded.functions, address);
  // When the .dwo is missing, a header's line may be inlined into any function.
  if (!loaded.problem.empty() && !IsSourceFile(file)) return {};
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
    const char* declared = DeclaringFile(chain.back(), files);
    places.front().file = FullPath(unit, declared != nullptr ? declared : dwarf_diename(&unit));
  }
  return places;
}

}  // namespace cudaledger::analyzer
