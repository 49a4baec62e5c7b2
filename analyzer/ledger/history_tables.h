// The tables of a ledger's history, as they are in the file.
#pragma once

#include "analyzer/ledger/records.h"
#include "format/history.h"

namespace cudaledger::analyzer {

struct HistoryTables {
  Records<format::LatestValue> readings;
  Records<format::ConstantSeries> steps;
  Records<format::Series> series;
  Records<format::OtherProcesses> neighbours;
  Records<format::Peak> peaks;
};

// The clock is among the readings and is advanced last, so what is read after it is at least as new.
template <class Tables, class Visitor>
void ForEachHistoryTable(Tables& tables, Visitor visit) {
  visit(tables.readings);
  visit(tables.steps);
  visit(tables.series);
  visit(tables.neighbours);
  visit(tables.peaks);
}

}  // namespace cudaledger::analyzer
