// Saves resolved symbols in ledgers, so that they outlive the binaries.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "analyzer/cli/settings.h"
#include "analyzer/symbols/symbolizer.h"

namespace cudaledger::analyzer {

// Adds to the ledger's file whatever it lacks. The symbolizer must have learnt the ledger.
absl::Status EmbedSymbols(const Ledger& ledger, Symbolizer& symbolizer, const Settings& settings);

// Does so in a thread while a run lasts, in case `run` is killed too. It also holds the binaries open, so
// that stacks which are first seen after a redeploy can still be resolved.
class SymbolEmbedder {
 public:
  // It asks no debuginfod server, which would hold up the program's start and the end of the run.
  SymbolEmbedder(const SearchPaths& paths, const Settings& settings)
      : paths_{paths.sysroot, paths.debug_dirs, false}, settings_(settings) {}
  ~SymbolEmbedder() { Stop(); }

  // For a program that may be gone before its ledger is first looked at.
  void HoldProgram(const std::string& path);
  void Start(std::function<std::vector<std::string>()> list_ledgers);
  void Stop();
  // Not while the thread runs.
  void Lend(Symbolizer& symbolizer) const;

 private:
  void Visit(const std::string& path);
  void Hold(const ModuleIdentity& identity, const FoundFiles& files);

  const SearchPaths paths_;
  const Settings& settings_;
  std::multimap<ModuleIdentity, File> held_;
  std::set<std::string> finished_;

  std::mutex mutex_;
  std::condition_variable wake_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace cudaledger::analyzer
