// A ledger in memory, as the reader gives it to the rest of the analyzer.
#pragma once

#include "analyzer/ledger/records.h"
#include "analyzer/model/process.h"
#include "format/annotations.h"
#include "format/history.h"
#include "format/holders.h"
#include "format/pools.h"

namespace cudaledger::analyzer {

// Written by `snapshot`: how long the process had run, in microseconds.
inline constexpr char kMetadataSnapshot[] = "snapshot_us";

struct HistoryTables {
  Records<format::LatestValue> readings;
  Records<format::ConstantSeries> steps;
  Records<format::Series> series;
  Records<format::OtherProcesses> other_processes;
  Records<format::Peak> peaks;
};

// The clock is among the readings and is advanced last, so what is read after it is at least as new.
template <class Tables, class Visitor>
void ForEachHistoryTable(Tables& tables, Visitor visit) {
  visit(tables.readings);
  visit(tables.steps);
  visit(tables.series);
  visit(tables.other_processes);
  visit(tables.peaks);
}

// A kind that this version may not know.
const KindInfo& KindNamed(std::string_view name);

struct Ledger {
  // Empty if there is no such string.
  std::string_view String(format::StringId id) const;
  format::StringId AddString(std::string_view text);
  const KindInfo& KindOf(const format::Site& site) const { return KindNamed(String(site.kind)); }
  std::vector<std::string_view> MetadataOf(std::string_view key) const;
  // Empty if there is none.
  std::string LastMetadata(std::string_view key) const;
  void AddMetadata(std::string_view key, std::string_view value) {
    metadata.Add({0, AddString(key), AddString(value), 0});
  }

  // For holders. Null if there was none.
  const format::Search* LatestSearch() const;
  format::ExitKind ending() const { return static_cast<format::ExitKind>(header.status.ending.Get()); }

  std::string path;
  format::Header header{};
  State state = State::kUnknown;
  uint64_t duration_us = 0;
  // Why the file could not be read whole; empty if it was.
  std::string damage;
  bool cut_short = false;
  bool in_use = false;  // Its process still writes to it.
  // That process's ID in this reader's /proc, which a container's process does not know; 0 if there is none.
  int live_pid = 0;
  std::vector<Child> surviving_children;

  std::vector<std::string> attachments;
  // Whole blocks of the tables that a later version added.
  std::string unknown_blocks;

  std::map<format::StringId, std::string> strings;
  Records<format::Metadata> metadata;
  Records<format::Module, format::ModuleId> modules;
  Records<format::Frame, format::StackId> frames;
  Records<format::Site, format::SiteId> sites;
  Records<format::ThreadCounters>
      thread_counters;  // Empty once it is read: they are then part of the sites' counters.
  Records<format::Handle> handles;
  Records<format::Context> contexts;
  Records<format::Thread> threads;
  Records<format::Error, format::ErrorId> errors;
  Records<format::TopSites> holders;
  Records<format::References> references;
  Records<format::Label> labels;
  Records<format::Checkpoint> checkpoints;
  Records<format::ReclaimTime> reclaims;
  Records<format::ReleaseBatch> releases;
  Records<format::PoolSnapshot> pool_snapshots;
  Records<format::Search> searches;
  Records<format::Holding> holdings;
  Records<format::LostHandle> lost;
  HistoryTables history;
};

// Calls `visit(table)` for each table but the strings. A table comes before those that it refers to, so
// that a reader of a running process finds whatever the records that it has read mention.
template <class SomeLedger, class Visitor>
void ForEachTable(SomeLedger& ledger, Visitor visit) {
  ForEachHistoryTable(ledger.history, visit);
  visit(ledger.searches);
  visit(ledger.holdings);
  visit(ledger.lost);
  visit(ledger.handles);
  visit(ledger.labels);
  visit(ledger.checkpoints);
  visit(ledger.reclaims);
  visit(ledger.releases);
  visit(ledger.threads);
  visit(ledger.contexts);
  visit(ledger.holders);
  visit(ledger.errors);
  visit(ledger.pool_snapshots);
  visit(ledger.references);
  visit(ledger.thread_counters);
  visit(ledger.sites);
  visit(ledger.frames);
  visit(ledger.modules);
  visit(ledger.metadata);
}

}  // namespace cudaledger::analyzer
