// Combines debug info and symbol tables.
#include "analyzer/symbols/symbolizer.h"

#include "analyzer/symbols/names.h"
#include "cudaledger/internal/integrity.h"

namespace cudaledger {

Binary::Binary(ModuleIdentity identity, const SearchPaths& paths)
    : identity_(std::move(identity)),
      paths_(paths),
      build_hash_(format::MixText(0, has_build_id() ? identity_.build_id : name())) {}

std::string_view Binary::name() const { return FileName(identity_.path); }

void Binary::Open() {
  if (std::exchange(opened_, true) || identity_.path.empty()) return;
  files_ = FindFiles(identity_, paths_);
  ElfFile* best = files_.debug != nullptr ? files_.debug.get() : files_.binary.get();
  if (best == nullptr) {
    knowledge_ = files_.other_build_seen ? Knowledge::kRebuilt : Knowledge::kMissing;
    return;
  }
  if (best->DebugInfo() != nullptr) debug_info_ = std::make_unique<DebugInfo>(best->DebugInfo());
  knowledge_ = debug_info_ != nullptr ? Knowledge::kLines : Knowledge::kNames;
}

const char* Binary::SymbolAt(uint64_t offset) {
  Open();
  for (ElfFile* file : {files_.binary.get(), files_.debug.get()}) {
    if (const char* symbol = file == nullptr ? nullptr : file->FunctionAt(offset)) return symbol;
  }
  return nullptr;
}

const std::vector<Frame>& Binary::FramesAt(uint64_t offset) {
  const auto [known, fresh] = frames_.try_emplace(offset);
  if (!fresh) return known->second;
  const char* symbol = SymbolAt(offset);
  std::vector<SourcePlace> places =
      debug_info_ != nullptr ? debug_info_->At(offset) : std::vector<SourcePlace>();
  if (places.empty()) places.emplace_back();
  if (!places.back().has_linkage_name && symbol != nullptr) places.back().function = Demangle(symbol);
  for (SourcePlace& place : places) {
    // A line of 0 is the compiler saying that it does not know.
    if (place.line <= 0 || place.file.empty()) place.file.clear(), place.line = 0;
    known->second.push_back({Shorten(place.function), place.function, place.file, place.line,
                             &place != &places.back(), this, offset});
  }
  return known->second;
}

}  // namespace cudaledger
