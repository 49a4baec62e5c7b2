// Reads a call stack: whose code each frame is, which call the program wrote, and which line to blame.
#pragma once

#include "analyzer/symbols/symbolizer.h"

namespace cudaledger::analyzer {

// As "cudaMalloc in Load (model.cc:40)".
std::string CallAndPlace(const AttributedStack& stack);

// Whether it is the frame in which Python imports a module.
bool IsImport(const Frame& frame);
// Whether Python was importing a module for the user's innermost line.
bool IsInsideImport(const AttributedStack& stack);

class StackReader {
 public:
  // `mine` has the patterns of --mine, and must outlast this.
  StackReader(const Ledger& ledger, Symbolizer& symbolizer, std::span<const std::string> mine = {});

  AttributedStack Read(format::StackId stack_id, std::string_view hooked_api,
                       format::LookupMethod lookup) const;
  AttributedStack Read(const format::Site& site) const {
    return Read(site.stack, ledger_.String(site.api), site.lookup);
  }

  // Sums the entries by kind, call and line.
  std::vector<CallAmount> Read(std::span<const format::TopSites::Entry> entries) const;
  // The same, with the most bytes first.
  std::vector<CallAmount> ReadByBytes(const auto& entries) const {
    std::vector<format::TopSites::Entry> sites;
    for (const auto& entry : entries) sites.push_back({entry.site, entry.count, entry.bytes});
    std::vector<CallAmount> lines = Read(sites);
    std::ranges::stable_sort(lines, std::greater(), [](const CallAmount& each) { return each.amount.bytes; });
    return lines;
  }
  // Null for cudaledger's own frames.
  Binary* BinaryOf(const format::Frame& frame) const {
    return frame.module < binaries_.size() ? binaries_[frame.module] : binaries_.front();
  }

  const Frame& PythonFrame(const format::Frame& record) const;
  const std::string& sole_package() const { return sole_package_; }

 private:
  const Ledger& ledger_;
  std::span<const std::string> mine_;
  std::vector<Binary*> binaries_;
  std::shared_ptr<SourceReader> sources_;
  std::string sole_package_;
  std::map<std::string_view, std::string_view> cells_;  // By file name: the number, and then the code.
  std::shared_ptr<PythonFrames> python_frames_ = std::make_shared<PythonFrames>();
};

// The one package through which the user's Python code reaches CUDA. Empty if there are several or none, or
// if it is a known framework.
std::string SolePackageOf(const Ledger& ledger, const StackReader& stacks);

}  // namespace cudaledger::analyzer
