// The lines of source code around a frame.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/symbols/symbolizer.h"

namespace cudaledger::analyzer {

struct Excerpt {
  int first_line = 0;
  std::vector<std::string> lines;
};

class SourceLines {
 public:
  // Nothing unless the file is source code by its name, and is older than the run and than the binary. So a
  // ledger cannot have just any file quoted, and an edit since cannot show the wrong line.
  std::optional<Excerpt> Around(const Frame& frame, uint64_t run_unix_us);

 private:
  struct SourceFile {
    uint64_t changed_unix_us = 0;
    std::vector<std::string> lines;
  };

  const SourceFile& Load(const std::string& path);

  std::map<std::string, SourceFile> files_;
};

}  // namespace cudaledger::analyzer
