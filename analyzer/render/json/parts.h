// The larger parts of a JSON report: a process, its growth and memory, and a group.
#pragma once

#include "analyzer/render/json/values.h"
#include "analyzer/render/options.h"

namespace cudaledger::analyzer::json {

void RenderProcess(const Process& process, const RenderOptions& options, StackWriter& stacks,
                   std::ostream& out);

void RenderGroup(const Report& report, const Group& group, const RenderOptions& options, std::ostream& out);

// true, false or null.
Json FromVerdict(Trend::Verdict verdict);
// "growing", "rose", "flat" or null.
Json FromTrend(Trend::Verdict verdict);
Json FromEvidence(const Evidence& evidence);
Json FromGrowth(const Growth& growth, uint64_t bucket_us);
Json FromForecast(const std::optional<Forecast>& forecast);
// Whole numbers where that loses nothing worth having, and null for a missing value.
Json FromSeries(const std::vector<float>& values);
Json FromBreakdown(const MemoryBreakdown& memory);
Json FromPeak(const std::optional<PeakUse>& peak);
// Each is null for a cache of the other sort.
Json FromPool(const Pool& pool);
Json FromUnseenCache(const Pool& pool);
Json FromPoolFailure(const PoolFailure& failure);
Json FromHolder(const Holder& holder);
Json FromSearch(const std::optional<HolderSearch>& search);
Json FromDiagnosis(const Process& process);

}  // namespace cudaledger::analyzer::json
