// Lays out a heading for each process and one table of findings, within the space that there is.
#include <fmt/format.h>

#include <array>
#include <tuple>

#include "absl/strings/str_split.h"
#include "analyzer/render/diagnosis_phrases.h"
#include "analyzer/render/growth_phrases.h"
#include "analyzer/render/phrases.h"
#include "analyzer/render/process_phrases.h"
#include "analyzer/render/text/page.h"
#include "analyzer/render/text/text.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kPlainRows = 10;
// Columns are dropped until there is this much room for the site, and enough for every file and line.
constexpr size_t kMinSiteWidth = 24;

struct Line {
  std::string text;
  Page::Tone tone = Page::kPlain;
};

enum Column : uint8_t { kPid, kVerdict, kKind, kCount, kBytes, kRate, kHistory, kSite };
using Cells = std::array<std::string, kSite + 1>;

struct Row {
  const Process* process;
  const Finding* finding;
};

bool StartsCharacter(char byte) { return (byte & 0xC0) != 0x80; }
size_t Width(std::string_view text) {
  return static_cast<size_t>(std::ranges::count_if(text, StartsCharacter));
}

std::string Fit(std::string_view text, const Viewport& viewport) {
  std::string fitted;
  size_t width = 0;
  for (const char byte : Printable(text)) {
    if (StartsCharacter(byte) && width++ == viewport.columns && viewport.columns != 0) break;
    if (!viewport.ascii || StartsCharacter(byte)) fitted += viewport.ascii && (byte & 0x80) != 0 ? '?' : byte;
  }
  return fitted;
}

void AddWrapped(const Line& line, size_t columns, std::vector<Line>& lines) {
  lines.push_back({" ", line.tone});
  for (const absl::string_view word : absl::StrSplit(line.text, ' ', absl::SkipEmpty())) {
    if (columns != 0 && lines.back().text.size() > 1 && lines.back().text.size() + word.size() >= columns)
      lines.push_back({" ", line.tone});
    lines.back().text.append(" ").append(word.data(), word.size());
  }
}

std::string TotalsOf(const Process& process) {
  uint64_t handles = 0, held = 0, misuse = 0, failed = 0;
  for (const Site& site : process.sites) {
    handles += site.status == Status::kReclaimed || site.kind->Is(kSampled) ? 0 : site.totals.count;
    held += site.status == Status::kHeld && !site.kind->Is(kBorrowed | kSampled)
                ? site.totals.bytes + site.totals.owned_bytes
                : 0;
  }
  for (const Error& error : process.errors) (error.IsMisuse() ? misuse : failed) += error.count;
  std::string text = fmt::format("  {}, {} on devices, {} pinned", Count(handles, "handle"),
                                 Size(process.device_bytes), Size(process.host_bytes));
  if (process.heap.sampled()) text += ", ~" + Size(process.heap.bytes) + " of host heap";
  if (misuse != 0) text += ", " + Count(misuse, "misused release");
  if (failed != 0) text += ", " + Count(failed, "failed create");
  return held == 0 ? text : fmt::format("{}; libraries keep {}", text, Size(held));
}

// `room` is the most lines that it should take.
std::vector<Line> Heading(const Report& report, const RenderOptions& options, size_t columns, size_t room) {
  std::vector<Line> lines;
  for (const std::string& problem : report.unreadable)
    lines.push_back({"INCOMPLETE  " + problem, Page::kAlarm});
  std::vector<const Process*> processes;
  for (const Process& process : report.processes) {
    processes.push_back(&process);
    for (const TrackingGap& gap : process.gaps)
      lines.push_back({fmt::format("INCOMPLETE  pid {}: {}", process.pid, gap.cause), Page::kAlarm});
    if (process.cuda_failed_to_start)
      lines.push_back({fmt::format("NOT TRACKED  pid {}: CUDA failed to start", process.pid), Page::kAlarm});
  }
  std::ranges::stable_sort(processes, std::greater(), [](const Process* process) {
    return std::tuple(process->diagnosis.IsGrowth(), process->state == State::kRunning);
  });
  for (size_t shown = 0; const Process* process : processes) {
    if (shown != 0 && lines.size() + 3 > room) {
      lines.push_back(
          {"... and " + Count(processes.size() - shown, "more process", "more processes"), Page::kFaint});
      break;
    }
    const std::optional<int> rank = process->rank_info.rank;
    // The command comes last, where cutting the line loses least.
    lines.push_back({fmt::format("{}pid {} {}: {}", rank ? fmt::format("rank {}, ", *rank) : "", process->pid,
                                 DescribeEnding(*process), CommandOf(*process, options)),
                     Page::kStrong});
    lines.push_back({TotalsOf(*process)});
    AddWrapped({Conclusion(*process), process->diagnosis.IsGrowth() ? Page::kAlarm : Page::kPlain}, columns,
               lines);
    ++shown;
  }
  return lines;
}

bool IsWide(const Viewport& viewport) { return viewport.columns == 0 || viewport.columns >= 120; }

std::string PlaceOf(const Row& row, bool wide) {
  const AttributedStack& stack = row.process->MainSite(*row.finding).stack;
  const Frame* frame = stack.Blamed();
  if (frame == nullptr) return stack.api;
  if (wide || frame->line == 0 || !frame->cell.empty()) return ShortPlace(*frame);
  return fmt::format("{}:{}", FileName(frame->file), frame->line);
}

Cells CellsOf(const Row& row, const Viewport& viewport) {
  static constexpr const char* kVerdicts[] = {"too soon", "steady", "rose", "GROWING"};
  const Finding& finding = *row.finding;
  const Site& site = row.process->MainSite(finding);
  const uint64_t bytes = finding.totals.bytes + finding.totals.owned_bytes;
  const std::string about = site.kind->Is(kSampled) ? "~" : "";
  const bool wide = IsWide(viewport);
  const Frame* frame = site.stack.Blamed();
  // The file and line come first, since a narrow terminal cuts off the end.
  std::string place = PlaceOf(row, wide);
  if (frame != nullptr && frame->line != 0) place += " " + FrameName(*frame);
  if (frame != nullptr && frame->line == 0 && !FramePlace(*frame).empty()) place += " " + FramePlace(*frame);
  if (const Frame* caller = DistinguishingCaller(*row.process, finding))
    place += " from " + FrameName(*caller);
  if (site.status == Status::kHeld) place += ", kept by " + site.held_by.name;
  if (site.status == Status::kReclaimed) place += ", reclaimed";
  if (site.status == Status::kReleased) place += ", released since";
  const std::optional<int> rank = row.process->rank_info.rank;
  return {fmt::format("{}{}", row.process->pid, rank ? fmt::format(" (rank {})", *rank) : ""),
          finding.totals.lost != 0                        ? "LOST"
          : row.process->diagnosis.why_no_history.empty() ? kVerdicts[finding.growth.verdict]
                                                          : "unknown",
          site.kind->full_name(),
          about + Number(finding.totals.count),
          bytes != 0 ? about + Size(bytes) : "-",
          finding.growth.growing() ? ShortRate(finding.growth) : "-",
          Sparkline(SeriesOf(finding), wide ? 16 : 8, viewport.ascii),
          place};
}

void AddTable(const std::vector<Row>& rows, bool several, const Viewport& viewport,
              std::vector<Line>& lines) {
  std::vector<Cells> table{{"PID", "VERDICT", "KIND", "COUNT", "BYTES", "RATE", "HISTORY", "SITE"}};
  for (const Row& row : rows) table.push_back(CellsOf(row, viewport));
  std::array<size_t, kSite> widths{};
  for (const Cells& cells : table) {
    for (size_t column = several ? kPid : kVerdict; column < kSite; ++column)
      widths[column] = std::max(widths[column], Width(cells[column]) + 1);
  }
  size_t longest_place = 0;
  for (const Row& row : rows) {
    const Frame* frame = row.process->MainSite(*row.finding).stack.Blamed();
    if (frame != nullptr && frame->line != 0)
      longest_place = std::max(longest_place, Width(Printable(PlaceOf(row, IsWide(viewport)))));
  }
  for (const Column spare : {kHistory, kKind, kBytes, kRate, kCount, kPid, kVerdict}) {
    size_t used = spare < kKind || spare == kCount ? longest_place : std::max(longest_place, kMinSiteWidth);
    for (const size_t width : widths) used += width;
    if (viewport.columns != 0 && used > viewport.columns) widths[spare] = 0;
  }
  for (size_t number = 0; const Cells& cells : table) {
    Line& line = lines.emplace_back();
    for (size_t column = 0; column < kSite; ++column) {
      if (widths[column] == 0) continue;
      const std::string padding(widths[column] - 1 - Width(cells[column]), ' ');
      const bool figure = column == kCount || column == kBytes || column == kRate;
      line.text += (figure ? padding + cells[column] : cells[column] + padding) + " ";
    }
    line.text += cells[kSite];
    line.tone = number == 0                                  ? Page::kStrong
                : rows[number - 1].finding->growth.growing() ? Page::kAlarm
                                                             : Page::kPlain;
    ++number;
  }
}

void AddFindings(const Report& report, const RenderOptions& options, const Viewport& viewport,
                 std::vector<Line>& lines) {
  std::vector<Row> rows;
  for (const Process& process : report.processes) {
    for (const Finding& finding : process.findings) rows.push_back({&process, &finding});
    for (const Finding& line : process.risen) rows.push_back({&process, &line});
  }
  std::ranges::stable_sort(rows, std::greater(), [](const Row& row) {
    const Growth& growth = row.finding->growth;
    const Totals& totals = row.finding->totals;
    return std::tuple(growth.growing(), growth.bytes_per_second, growth.count_per_second, growth.rose(),
                      totals.count > 1, totals.bytes + totals.owned_bytes, totals.count);
  });
  lines.emplace_back();
  if (rows.empty())
    return lines.push_back({report.filtered ? "Nothing matches the filters." : "No findings.", Page::kFaint});
  const size_t all = rows.size();
  size_t most = options.top.value_or(options.all || viewport.rows != 0 ? all : kPlainRows);
  // The column titles and the last line take two.
  if (viewport.rows != 0) most = std::min(most, viewport.rows - std::min(viewport.rows, lines.size() + 2));
  rows.resize(std::min(all, std::max<size_t>(most, 1)));
  AddTable(rows, report.processes.size() > 1, viewport, lines);
  if (rows.size() < all)
    lines.push_back({"... and " + Count(all - rows.size(), "more finding"), Page::kFaint});
}

}  // namespace

void RenderLiveView(const Report& report, std::string_view awaited, const RenderOptions& options,
                    const Viewport& viewport, std::ostream& out) {
  std::vector<Line> lines =
      Heading(report, options, viewport.columns, viewport.rows != 0 ? viewport.rows / 2 : SIZE_MAX);
  if (report.processes.empty()) {
    AddWrapped({fmt::format("Waiting: {}", awaited)}, viewport.columns, lines);
  } else {
    for (const std::string& warning : WarningsOf(report))
      AddWrapped({"Warning: " + warning, Page::kWarning}, viewport.columns, lines);
    AddFindings(report, options, viewport, lines);
  }
  if (lines.size() < viewport.rows) {
    lines.resize(viewport.rows - 1);
    lines.push_back({"q quits", Page::kFaint});
  }
  if (viewport.rows != 0) lines.resize(viewport.rows);
  Page page(out, options);
  for (const Line& line : lines) page.Line(Fit(line.text, viewport), line.tone);
}

}  // namespace cudaledger::analyzer
