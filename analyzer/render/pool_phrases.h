// The frameworks' caches and their failures in words.
#pragma once

#include "analyzer/model/process.h"

namespace cudaledger::analyzer {

struct MemoryPart {
  double bytes = 0;
  std::string words = {};  // Such as "in tensors".
  bool always_named = false;
  bool estimated = false;
};

// What a cache has, in use and free. With a bucket, they add up to what it had reserved then.
std::vector<MemoryPart> PartsOf(const Process& process, const Pool& pool,
                                std::optional<size_t> reserved_in = {});
// The same as text, with what the framework uses itself.
std::string DescribePool(const Process& process, const Pool& pool);
// For a cache that grew without a leak, or cannot be seen into; else empty.
std::string RemarkOnPool(const Process& process, const Pool& pool);

// What made a finding's blocks, beyond their line.
std::vector<std::string> OriginOfBlocks(const Site& site);
// `holder` is the largest, or null.
std::string AdviceOnBlocks(const Process& process, const Site& site, const Finding& finding,
                           const Holder* holder);

// The cause of a failed create, then the lines behind it, then what to do. Empty if it is growth, or nothing
// is known.
std::vector<std::string> ExplainFailure(const Error& error, bool all);
// The same in a few words.
std::string_view CauseInBrief(const Error& error);

}  // namespace cudaledger::analyzer
