// Rates, series and forecasts in words.
#pragma once

#include "analyzer/model/process.h"

namespace cudaledger::analyzer {

// The nearest count, whatever value a ledger gives.
uint64_t Whole(double value);

// At most `width` characters, from zero to the highest value. With `ascii`, for a terminal without UTF-8.
std::string Sparkline(std::span<const float> values, size_t width, bool ascii = false);
// The series that shows a finding's growth best: its bytes if they change, and else its count.
std::span<const float> SeriesOf(const Finding& finding);

// "-2.0 MiB"; with `plus`, "+2.0 MiB".
std::string SignedSize(double bytes, bool plus = false);
// "+10 per hour", "+4.0 MiB per second", "+10 per minute (4.0 MiB/min)".
std::string Rate(double count_per_second, double bytes_per_second);
std::string Rate(const Growth& growth);
// "+4.0 MiB/s".
std::string ShortRate(const Growth& growth);
// "device 0 is full in about 3 hours".
std::string DescribeForecast(const Forecast& forecast);

// "3.0 GiB in 12 device buffers between 10 min 0 s and 2 h 5 min".
std::string DescribeRise(const KindInfo& kind, const Evidence& rise);
// ", and has been quiet since".
std::string SinceRise(const Evidence& rise);
// The sentence that shows why a finding is said to be growing, or to have risen.
std::string DescribeEvidence(const Process& process, const KindInfo& kind, const Growth& growth);

}  // namespace cudaledger::analyzer
