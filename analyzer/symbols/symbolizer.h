// Turns a module and an offset into frames.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "analyzer/symbols/debug_info.h"
#include "analyzer/symbols/file_search.h"

namespace cudaledger {

class Binary;

struct Frame {
  std::string function;   // Shortened; empty if unknown.
  std::string full_name;  // As demangled.
  std::string file;
  int line = 0;
  bool inlined = false;
  const Binary* binary = nullptr;
  uint64_t offset = 0;
};

// A program or library that ledgers mention. Its files are opened when first needed.
class Binary {
 public:
  enum class Knowledge : uint8_t { kLines, kNames, kRebuilt, kMissing };

  Binary(ModuleIdentity identity, const SearchPaths& paths);

  // At least one frame, innermost first. They last as long as this does.
  const std::vector<Frame>& FramesAt(uint64_t offset);
  // The mangled name only, or null. Much quicker.
  const char* SymbolAt(uint64_t offset);

  const std::string& path() const { return identity_.path; }
  std::string_view name() const;
  // The same for one build wherever it is installed.
  uint64_t build_hash() const { return build_hash_; }
  Knowledge knowledge() const { return knowledge_; }
  bool has_build_id() const { return !identity_.build_id.empty(); }

  bool is_program = false;

 private:
  void Open();

  ModuleIdentity identity_;
  const SearchPaths& paths_;
  uint64_t build_hash_;
  bool opened_ = false;
  Knowledge knowledge_ = Knowledge::kMissing;
  FoundFiles files_;
  std::unique_ptr<DebugInfo> debug_info_;
  absl::node_hash_map<uint64_t, std::vector<Frame>> frames_;
};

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

 private:
  SearchPaths paths_;
  std::map<ModuleIdentity, Binary> binaries_;
};

}  // namespace cudaledger
