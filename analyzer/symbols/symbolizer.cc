// Combines debug info, symbol tables and saved symbols.
#include "analyzer/symbols/symbolizer.h"

#include <tuple>

#include "absl/container/flat_hash_set.h"
#include "analyzer/os/proc.h"
#include "analyzer/symbols/names.h"

namespace cudaledger::analyzer {
namespace {

// A line of 0 is the compiler saying that it does not know.
bool HasLine(const SourcePlace& place) { return place.line > 0 && !place.file.empty(); }

auto Worth(const Resolved& resolved) {
  const std::vector<SourcePlace>& places = resolved.places;
  const auto named =
      std::ranges::count_if(places, [](const SourcePlace& place) { return !place.function.empty(); });
  return std::tuple(HasLine(places.front()), !places.back().function.empty(), places.size(), named,
                    !resolved.symbol.empty());
}

}  // namespace

Binary::Binary(ModuleIdentity identity, const SearchPaths& paths)
    : Module{identity.path}, identity_(std::move(identity)), paths_(paths) {
  has_build_id = !identity_.build_id.empty();
  build_hash = format::MixText(0, has_build_id ? identity_.build_id : name());
}

void Binary::Open() {
  if (std::exchange(opened_, true) || identity_.path.empty()) return;
  files_ = FindFiles(identity_, paths_, elsewhere_);
  if (files_.binary == nullptr && files_.debug == nullptr) {
    knowledge_ = files_.other_build_seen ? Knowledge::kRebuilt : Knowledge::kMissing;
    return;
  }
  if (files_.with_debug_info != nullptr) {
    debug_info_ = std::make_unique<DebugInfo>(*files_.with_debug_info, files_.package.get(),
                                              Locations(identity_, paths_, elsewhere_));
  }
  knowledge_ = debug_info_ != nullptr ? Knowledge::kLines : Knowledge::kNames;
}

void Binary::AlsoAt(const ExtraLocations& elsewhere) {
  if (knowledge_ == Knowledge::kLines || knowledge_ == Knowledge::kNames) return;
  // `watch` brings the same places at every refresh.
  std::vector<std::string>& files = elsewhere_.files;
  const size_t known = files.size();
  for (const std::string& file : elsewhere.files) {
    if (std::ranges::count(files, file) == 0) files.push_back(file);
  }
  if (files.size() == known && (elsewhere.root.empty() || !elsewhere_.root.empty())) return;
  if (!elsewhere.root.empty()) elsewhere_.root = elsewhere.root;
  opened_ = false;
  for (auto& [offset, frames] : frames_) outdated_.push_back(std::move(frames));
  frames_.clear();
}

void Binary::Remember(uint64_t offset, Resolved saved) {
  const auto [known, fresh] = saved_.try_emplace(offset, saved);
  if (!fresh && Worth(saved) <= Worth(known->second)) return;
  known->second = std::move(saved);
  if (const auto stale = frames_.extract(offset)) outdated_.push_back(std::move(stale.mapped()));
}

bool Binary::Knows(uint64_t offset) {
  Open();
  return knowledge_ == Knowledge::kLines || knowledge_ == Knowledge::kNames || saved_.contains(offset);
}

const char* Binary::SymbolInFiles(uint64_t offset) {
  Open();
  for (ElfFile* file : {files_.binary.get(), files_.debug.get()}) {
    if (const char* symbol = file == nullptr ? nullptr : file->SymbolAt(offset)) return symbol;
  }
  return nullptr;
}

const char* Binary::SymbolAt(uint64_t offset) {
  if (const char* symbol = SymbolInFiles(offset)) return symbol;
  const auto saved = saved_.find(offset);
  return saved == saved_.end() || saved->second.symbol.empty() ? nullptr : saved->second.symbol.c_str();
}

Resolved Binary::ResolveInFiles(uint64_t offset) {
  const char* symbol = SymbolInFiles(offset);
  Resolved resolved{symbol == nullptr ? "" : symbol, {}};
  std::vector<SourcePlace>& places = resolved.places;
  if (debug_info_ != nullptr) places = debug_info_->At(offset);
  if (places.empty()) places.emplace_back();
  if (!places.back().has_linkage_name && symbol != nullptr) places.back().function = Demangle(symbol);
  return resolved;
}

Resolved Binary::Resolve(uint64_t offset) {
  Resolved resolved = ResolveInFiles(offset);
  problems_.erase(offset);
  const auto saved = saved_.find(offset);
  const bool use_saved = saved != saved_.end() && Worth(saved->second) > Worth(resolved);
  if (use_saved && HasLine(saved->second.places.front())) return saved->second;
  const std::string& problem =
      files_.problem.empty() && debug_info_ != nullptr ? debug_info_->ProblemAt(offset) : files_.problem;
  if (!problem.empty()) problems_[offset] = problem;
  return use_saved ? saved->second : resolved;
}

std::string_view Binary::ProblemAt(uint64_t offset) const {
  const auto problem = problems_.find(offset);
  return problem == problems_.end() ? std::string_view() : problem->second;
}

std::vector<Frame>& Binary::FramesAt(uint64_t offset) {
  const auto [known, fresh] = frames_.try_emplace(offset);
  if (!fresh) return known->second;
  std::vector<SourcePlace> places = Resolve(offset).places;
  for (SourcePlace& place : places) {
    if (!HasLine(place)) place.line = 0;
    known->second.push_back({Shorten(place.function), place.function, place.file, place.line,
                             &place != &places.back(), this, offset});
  }
  return known->second;
}

ModuleIdentity IdentityOf(const Ledger& ledger, const format::Module& module) {
  return {std::string(ledger.String(module.path)), std::string(ledger.String(module.build_id)),
          module.file_size, module.file_mtime_ns};
}

std::vector<Binary*> Symbolizer::BinariesOf(const Ledger& ledger) {
  std::vector<Binary*> binaries(ledger.modules.slots.size());
  ledger.modules.ForEach([&](uint32_t number, const format::Module& module) {
    if ((module.flags & format::Module::kPreload) == 0 && !ledger.String(module.path).empty())
      binaries[number] = &Find(IdentityOf(ledger, module));
  });
  return binaries;
}

void Symbolizer::Learn(const Ledger& ledger) {
  const std::vector<Binary*> binaries = BinariesOf(ledger);
  for (const std::string& attachment : ledger.attachments) {
    for (auto& [address, resolved] : DecodeSymbols(attachment)) {
      if (address.first < binaries.size() && binaries[address.first] != nullptr)
        binaries[address.first]->Remember(address.second, std::move(resolved));
    }
  }
  if (ledger.live_pid == 0) return;
  std::multimap<std::string, std::string, std::less<>> links;
  for (const MappedFile& file : MappedFiles(ledger.live_pid).value_or(std::vector<MappedFile>()))
    links.emplace(FileName(file.path), file.link);
  ledger.modules.ForEach([&](uint32_t number, const format::Module& module) {
    if (binaries[number] == nullptr) return;
    ExtraLocations elsewhere{ProcPath(ledger.live_pid, "root"), {}};
    if ((module.flags & format::Module::kProgram) != 0)
      elsewhere.files.push_back(ProcPath(ledger.live_pid, "exe"));
    for (auto [link, end] = links.equal_range(binaries[number]->name()); link != end; ++link)
      elsewhere.files.push_back(link->second);
    binaries[number]->AlsoAt(elsewhere);
  });
}

SavedSymbols Symbolizer::Unsaved(const Ledger& ledger) {
  absl::flat_hash_map<SavedSymbols::key_type, decltype(Worth({}))> saved;
  for (const std::string& attachment : ledger.attachments) {
    for (const auto& [address, resolved] : DecodeSymbols(attachment))
      saved[address] = std::max(saved[address], Worth(resolved));
  }
  absl::flat_hash_set<SavedSymbols::key_type> seen;
  const std::vector<Binary*> binaries = BinariesOf(ledger);
  SavedSymbols unsaved;
  ledger.frames.ForEach([&](uint32_t, const format::Frame& frame) {
    Binary* binary = frame.module < binaries.size() ? binaries[frame.module] : nullptr;
    if (binary == nullptr || !seen.emplace(frame.module, frame.offset).second) return;
    const auto earlier = saved.find(std::pair(frame.module, frame.offset));
    if (earlier == saved.end() ? !binary->Knows(frame.offset) : !binary->opened_files().downloaded) return;
    Resolved resolved = binary->Resolve(frame.offset);
    if (earlier == saved.end() || Worth(resolved) > earlier->second)
      unsaved[{frame.module, frame.offset}] = std::move(resolved);
  });
  return unsaved;
}

}  // namespace cudaledger::analyzer
