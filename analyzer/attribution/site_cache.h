// Reads each distinct site's stack once, however many of a job's ledgers have it.
#pragma once

#include "analyzer/attribution/stack_reader.h"

namespace cudaledger::analyzer {

// What follows from a site's stack, kind and call alone.
struct ResolvedSite {
  AttributedStack stack;
  OwningLibrary held_by;
  SiteHash id = {};
  Fingerprint fingerprint = {};
};

// Shared by the ledgers of a report.
using SiteCache = absl::flat_hash_map<uint64_t, ResolvedSite>;

class SiteResolver {
 public:
  SiteResolver(const Ledger& ledger, const StackReader& stacks, SiteCache& known)
      : ledger_(ledger), stacks_(stacks), known_(known), stack_keys_(ledger.frames.slots.size()) {}

  ResolvedSite Resolve(const format::Site& site, const KindInfo& kind);

 private:
  uint64_t KeyOf(format::StackId stack);
  uint64_t KeyOf(const format::Frame& frame);
  uint64_t KeyOfText(format::StringId text);

  const Ledger& ledger_;
  const StackReader& stacks_;
  SiteCache& known_;
  std::vector<uint64_t> stack_keys_;  // 0 until needed.
  absl::flat_hash_map<format::StringId, uint64_t> text_keys_;
};

}  // namespace cudaledger::analyzer
