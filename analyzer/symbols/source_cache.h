// Reads each source file once, for excerpts and for the hashes of its lines.
#pragma once

#include <map>

#include "analyzer/model/frame.h"
#include "analyzer/symbols/line_hashes.h"

namespace cudaledger::analyzer {

// It reads only files with a source file's extension, so that a ledger cannot have just any file quoted.
class SourceCache final : public SourceReader {
 public:
  explicit SourceCache(uint64_t run_unix_us) : run_unix_us_(run_unix_us) {}

  std::optional<Excerpt> Around(const Frame& frame, uint64_t run_unix_us) override;
  const LineHashes* HashesOf(const Frame& frame) override;
  uint64_t HashOf(const Frame& frame) override;

 private:
  struct SourceFile {
    uint64_t changed_unix_us = 0;
    std::vector<std::string> lines;
  };
  const SourceFile& Load(const std::string& path);
  // Empty if the file cannot be read, or is newer than the run or the binary.
  const std::vector<std::string>& LinesOf(const Frame& frame, uint64_t run_unix_us);

  const uint64_t run_unix_us_;
  std::map<std::string, SourceFile> files_;
  std::map<const Module*, std::map<std::string, std::optional<LineHashes>>> hashes_;
};

}  // namespace cudaledger::analyzer
