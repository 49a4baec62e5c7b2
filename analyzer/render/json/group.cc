// Refers to processes by their positions in the report.
#include <utility>

#include "analyzer/render/json/parts.h"

namespace cudaledger::analyzer::json {
namespace {

class Writer {
 public:
  Writer(const Report& report, const Group& group) : report_(report), group_(group) {}

  Json Positions(const Processes& processes) const {
    return Array(processes, [&](const Process* process) { return process - report_.processes.data(); });
  }

  Json Who(const Processes& processes) const {
    Json ranks = Json::array();
    for (const RankRange& range : group_.ranked() ? RangesOf(processes) : std::vector<RankRange>()) {
      for (int64_t rank = range.first; rank <= range.last; ++rank) ranks.push_back(rank);
    }
    return {{"processes", Positions(processes)}, {"ranks", std::move(ranks)}};
  }

  template <class Item>
  Json Spread(const Merged<Item>& merged, const Json& more) const {
    Json json = more;
    json.update(Who(merged.processes));
    return json;
  }

  template <class Item>
  Json Sums(const Merged<Item>& merged, Json more) const {
    more["count"] = merged.count;
    more["bytes"] = merged.bytes;
    more["shown"] = merged.shown.process - report_.processes.data();
    more["far_more"] = Positions(merged.far_more);
    return Spread(merged, more);
  }

  Json operator()(const Merged<Finding>& merged) const {
    const Site& site = merged.shown.process->MainSite(*merged.shown.item);
    return WithStack(
        Sums(merged,
             {{"kind", site.kind->name},
              {"status", StatusName(site.status)},
              {"trend", FromTrend(merged.shown.item->growth.verdict)},
              {"lost", merged.lost != 0 ? Json(merged.lost) : OrNull(site.Lost())},
              {"holders", Array(HoldersOf(*merged.shown.process, merged.shown.item->sites), FromHolder)},
              {"growing_in", Positions(merged.growing)}}),
        site.stack);
  }
  Json operator()(const Merged<Error>& merged) const {
    const Error& error = *merged.shown.item;
    return WithStack(
        Sums(merged, {{"type", error.type_name}, {"kind", error.kind->name}, {"code", error.code}}),
        error.stack);
  }
  Json operator()(const Merged<Context>& merged) const {
    const Context& context = *merged.shown.item;
    return Sums(merged,
                {{"device", Device(context.record.device)},
                 {"opened_by", context.opener ? WithStack(Json::object(), *context.opener) : Json()}});
  }
  Json operator()(const Merged<HeldTotal>& merged) const {
    return Sums(merged, {{"held_by", merged.shown.item->held_by.name}});
  }
  Json operator()(const Merged<TrackingGap>& merged) const {
    return Spread(merged, {{"type", merged.shown.item->type}});
  }
  Json operator()(const Merged<std::string>& merged) const {
    return Spread(merged, {{"text", *merged.shown.item}});
  }
  Json operator()(const Difference& difference) const {
    Json json = Who(difference.processes);
    json["reasons"] =
        Array(difference.reasons, [](Difference::Reason reason) { return Difference::kNames[reason]; });
    return json;
  }

 private:
  const Report& report_;
  const Group& group_;
};

}  // namespace

void RenderGroup(const Report& report, const Group& group, const RenderOptions& options, std::ostream& out) {
  const Writer writer(report, group);
  const size_t shown = std::min(group.findings.size(), options.top.value_or(SIZE_MAX));
  Json json = writer.Who(group.processes);
  json.update({{"job", group.ranked() ? OrNull(group.processes.front()->rank_info.job) : Json()},
               {"world_size", group.world_size == 0 ? Json() : Json(group.world_size)},
               {"hosts", group.hosts},
               {"restarts", group.restarts},
               {"missing_ranks", Array(group.missing,
                                       [](const RankRange& range) {
                                         return Json::array({range.first, range.last});
                                       })},
               {"differences", Array(group.differences, writer)},
               {"rose", Array(group.risen, writer)},
               {"errors", Array(group.errors, writer)},
               {"stray_contexts", Array(group.strays, writer)},
               {"held", Array(group.held, writer)},
               {"gaps", Array(group.gaps, writer)},
               {"notes", Array(group.notes, writer)},
               {"omitted_findings", group.findings.size() - shown}});
  out << Opened(json) << ",\n\"findings\":[";
  const char* separator = "\n";
  for (const Merged<Finding>& finding : std::span(group.findings).first(shown))
    out << std::exchange(separator, ",\n") << Dump(writer(finding));
  out << "]}";
}

}  // namespace cudaledger::analyzer::json
