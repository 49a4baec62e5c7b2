// Turns a module and an offset into frames.
#pragma once

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "analyzer/ledger/ledger.h"
#include "analyzer/symbols/file_search.h"
#include "analyzer/symbols/saved_symbols.h"

namespace cudaledger::analyzer {

// A program or library that ledgers mention. Its files are opened when first needed, and what a ledger
// has saved about it counts wherever they know less.
class Binary : public Module {
 public:
  enum class Knowledge : uint8_t { kLines, kNames, kRebuilt, kMissing };

  Binary(ModuleIdentity identity, const SearchPaths& paths);

  // Every frame's module is a Binary.
  static const Binary& Of(const Frame& frame) { return static_cast<const Binary&>(*frame.module); }

  // At least one frame, innermost first. They last as long as this does.
  std::vector<Frame>& FramesAt(uint64_t offset);
  // The mangled name only, or null. Much quicker.
  const char* SymbolAt(uint64_t offset);

  // Whether the files were found, or the address was saved.
  bool Knows(uint64_t offset);
  bool HasSaved(uint64_t offset) const { return saved_.contains(offset); }
  Resolved Resolve(uint64_t offset);
  // For an address that has frames: why debug info that exists could not be used for them, and the remedy.
  // Empty if it could, or if nothing shows that there is any.
  std::string_view ProblemAt(uint64_t offset) const;

  void Remember(uint64_t offset, Resolved saved);
  // A better file than those found so far may be there.
  void AlsoAt(const ExtraLocations& elsewhere);
  const FoundFiles& opened_files() const { return files_; }

  // Of the files alone.
  Knowledge knowledge() const { return knowledge_; }

 private:
  void Open();
  const char* SymbolInFiles(uint64_t offset);
  Resolved ResolveInFiles(uint64_t offset);

  ModuleIdentity identity_;
  const SearchPaths& paths_;
  ExtraLocations elsewhere_;
  bool opened_ = false;
  Knowledge knowledge_ = Knowledge::kMissing;
  FoundFiles files_;
  std::unique_ptr<DebugInfo> debug_info_;
  absl::node_hash_map<uint64_t, std::vector<Frame>> frames_;
  absl::node_hash_map<uint64_t, Resolved> saved_;
  absl::flat_hash_map<uint64_t, std::string> problems_;
  // Frames that have been bettered, to which a report may still point.
  std::vector<std::vector<Frame>> outdated_;
};

ModuleIdentity IdentityOf(const Ledger& ledger, const format::Module& module);

// Shared by the ledgers of a report, so that each file is read once.
class Symbolizer {
 public:
  explicit Symbolizer(SearchPaths paths) : paths_(std::move(paths)) {}
  Symbolizer(const Symbolizer&) = delete;
  Symbolizer& operator=(const Symbolizer&) = delete;

  // An empty path stands for generated code.
  Binary& Find(const ModuleIdentity& identity) {
    return binaries_.try_emplace(identity, identity, paths_).first->second;
  }

  // Takes in the ledger's saved symbols and, if its process runs, the ways to its binaries through /proc.
  void Learn(const Ledger& ledger);
  // Resolves each address in the ledger's stacks that its attachments lack, and that anything is known about;
  // also those about which a downloaded file knows more.
  SavedSymbols Unsaved(const Ledger& ledger);

 private:
  // By the module's number; null for generated code and cudaledger's own.
  std::vector<Binary*> BinariesOf(const Ledger& ledger);

  SearchPaths paths_;
  std::map<ModuleIdentity, Binary> binaries_;
};

}  // namespace cudaledger::analyzer
