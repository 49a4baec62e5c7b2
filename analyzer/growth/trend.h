// Decides whether a quantity was still rising at the end of a run. docs/growth.md gives the method.
#pragma once

#include "analyzer/model/growth.h"
#include "analyzer/model/time_series.h"

namespace cudaledger::analyzer {

struct Run {
  uint64_t bucket_us = 0;
  // The process has ended, and a fall at the very end may be its final clean-up.
  bool exited = false;
  // The buckets before it began to release everything, which no one series need show. 0 if that is not known.
  size_t work_end = 0;
  size_t warm_up = 0;  // The buckets to leave out at the start.
};

// Gives Run::work_end of a process that exited, from the number of all its handles.
size_t EndOfWork(const TimeSeries& handles);

// The size of a site's buffer whenever it had one, however briefly. Empty if the site ever had two.
TimeSeries SizeOfOnlyBuffer(const TimeSeries& count, const TimeSeries& bytes);

// A rise of less than `least_rise` in all is not growth.
Trend DetectTrend(const TimeSeries& series, const Run& run, double least_rise);

// Leaves out the moments in which a buffer is copied into a larger one, and so both are there. Empty if there
// are none.
TimeSeries WithoutCopying(const TimeSeries& bytes);

}  // namespace cudaledger::analyzer
