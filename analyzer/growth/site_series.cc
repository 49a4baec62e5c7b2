// Sums the histories of a site's records, and of what it owns.
#include "analyzer/growth/site_series.h"

#include <algorithm>

namespace cudaledger::analyzer {
namespace {

size_t EmptyBucketsAtStart(const TimeSeries& count) {
  const auto held = std::ranges::find_if(count.mean, [](float handles) { return handles > 0; });
  return static_cast<size_t>(held - count.mean.begin());
}

}  // namespace

void SiteSeries::Add(const Site& site, const History& history) {
  size_t first = history.buckets;
  for (const format::SiteId record : site.records) {
    const Holdings holdings = history.Site(record);
    AddTo(count, holdings.count);
    AddTo(bytes, holdings.bytes);
    if (!site.owned_records.empty()) first = std::min(first, EmptyBucketsAtStart(holdings.count));
  }
  // One slow create call, such as NCCL's, makes its parts one by one. They all come with the handle.
  TimeSeries vmm[2];  // A VMM handle and its mapping are the same memory.
  for (const auto& [record, kind] : site.owned_records) {
    Holdings holdings = history.Site(record);
    for (TimeSeries* series : {&holdings.count, &holdings.bytes}) {
      for (size_t bucket = 0; bucket < std::min(first, series->mean.size()); ++bucket)
        series->low[bucket] = series->mean[bucket] = 0;
    }
    AddTo(owned, holdings.count);
    const bool in_vmm = kind->Is(Kind::kVmmHandle, Kind::kVmmMapping);
    if (!kind->Is(kAddressesOnly)) AddTo(in_vmm ? vmm[kind->Is(Kind::kVmmMapping)] : bytes, holdings.bytes);
  }
  AddTo(bytes, std::ranges::max(vmm, {}, Highest));
  for (const format::SiteId record : site.owned_host_records) AddTo(owned_host, history.Site(record).bytes);
}

TimeSeries SiteSeries::PerHandle(const TimeSeries& total) const {
  TimeSeries each = total;
  for (size_t bucket = 0; bucket < each.mean.size(); ++bucket) {
    const double handles = ValueAt(count, bucket);
    each.low[bucket] = each.mean[bucket] =
        handles > 0 ? static_cast<float>(total.mean[bucket] / handles) : kMissing;
  }
  return each;
}

}  // namespace cudaledger::analyzer
