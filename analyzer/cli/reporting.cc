// From settings to an analysis, and from a report to its destination.
#include "analyzer/cli/reporting.h"

#include <fmt/core.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <iostream>

#include "absl/strings/ascii.h"
#include "analyzer/cli/progress.h"
#include "analyzer/job/group.h"
#include "analyzer/ledger/header.h"
#include "analyzer/ledger/reader.h"
#include "analyzer/suppress/suppress.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kMaxSuppressionFile = 16 << 20;

const Format& FormatOf(const Invocation& invocation) {
  return *std::ranges::find(kFormats, invocation.format, &Format::name);
}

}  // namespace

const Format& FormatOfFile(const std::string& name) {
  const std::string lower = absl::AsciiStrToLower(name);
  const auto* format = std::ranges::find_if(kFormats, [&](const Format& each) {
    return AnyWord(each.endings, [&](std::string_view ending) { return lower.ends_with(ending); });
  });
  return format != std::end(kFormats) ? *format : kFormats[0];
}

bool WantsColour(int fd) {
  const char* no_colour = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return isatty(fd) == 1 && (no_colour == nullptr || *no_colour == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

absl::StatusOr<SearchPaths> SearchPathsOf(const Settings& settings) {
  SearchPaths paths{settings.Text(Setting::kSysroot), settings.List(Setting::kDebugDir)};
  std::vector<std::string> folders = paths.debug_dirs;
  if (!paths.sysroot.empty()) folders.push_back(paths.sysroot);
  for (const std::string& folder : folders) {
    if (std::error_code error; !std::filesystem::is_directory(folder, error)) {
      return absl::NotFoundError(
          fmt::format("{}: not a folder, so symbols cannot be looked for in it", folder));
    }
  }
  return paths;
}

absl::StatusOr<AnalysisOptions> AnalysisOptionsOf(const Settings& settings,
                                                  std::vector<std::string>& warnings) {
  warnings = settings.BadVariables(SettingInfo::kAnalyzer);
  AnalysisOptions options;
  absl::StatusOr<SearchPaths> paths = SearchPathsOf(settings);
  if (!paths.ok()) return paths.status();
  options.paths = *std::move(paths);
  for (const std::string& kind : settings.List(Setting::kKind)) options.kinds.insert(kind);
  for (const std::string& device : settings.List(Setting::kDevice)) options.devices.insert(std::stoi(device));
  options.mine = settings.List(Setting::kMine);
  options.since = settings.Text(Setting::kSince);
  if (const std::string path = settings.Text(Setting::kBaseline); !path.empty()) {
    absl::StatusOr<OldReport> old = ReadOldReport(path);
    if (!old.ok()) return old.status();
    options.baseline.emplace(*std::move(old));
  }
  options.fail_on_rose = std::ranges::count(settings.List(Setting::kFailOn), "rose") != 0;
  options.fail_on_lost = std::ranges::count(settings.List(Setting::kFailOn), "lost") != 0;
  options.keep_handles = settings.IsOn(Setting::kList);
  for (const std::string& path : settings.List(Setting::kSuppressions)) {
    const absl::StatusOr<std::string> text = ReadWholeFile(path, kMaxSuppressionFile);
    if (!text.ok()) return text.status();
    const absl::StatusOr<std::vector<Rule>> rules = ParseSuppressions(*text, path);
    if (!rules.ok()) return rules.status();
    options.rules.insert(options.rules.end(), rules->begin(), rules->end());
  }
  return options;
}

absl::StatusOr<AnalysisOptions> AnalysisOptionsOf(const Settings& settings) {
  std::vector<std::string> warnings;
  absl::StatusOr<AnalysisOptions> options = AnalysisOptionsOf(settings, warnings);
  for (const std::string& warning : warnings) Complain("warning: " + warning);
  return options;
}

absl::StatusOr<AnalysisOptions> AnalysisOptionsOf(const Invocation& invocation) {
  absl::StatusOr<AnalysisOptions> options = AnalysisOptionsOf(invocation.settings);
  if (options.ok()) options->keep_every_series = FormatOf(invocation).Is(Format::kDrawsSeries);
  return options;
}

absl::StatusOr<Ledger> ReadPreloadsLedger(std::span<const std::string> operands) {
  return operands.empty() ? ReadLedger(File(STDIN_FILENO), "") : ReadLedger(operands.front());
}

absl::Status AddLedger(Analysis& analysis, const absl::StatusOr<Ledger>& ledger) {
  if (!ledger.ok()) {
    analysis.report().unreadable.emplace_back(ledger.status().message());
    return ledger.status();
  }
  analysis.Add(*ledger);
  return ledger->cut_short
             ? absl::DataLossError(fmt::format("{}: {}; copy it again", ledger->path, ledger->damage))
             : absl::OkStatus();
}

RenderOptions RenderOptionsOf(const Settings& settings) {
  return {settings.Number(Setting::kTop),
          settings.IsOn(Setting::kAll),
          settings.IsOn(Setting::kList),
          false,
          settings.Text(Setting::kWeight) == "count",
          !settings.IsOn(Setting::kNoSource),
          settings.List(Setting::kFailOn)};
}

absl::Status CheckDestination(const Invocation& invocation, int fd) {
  if (invocation.output_file == "-") fd = STDOUT_FILENO;
  const bool to_stream = invocation.output_file.empty() || invocation.output_file == "-";
  // A program's own messages share stderr.
  if (!FormatOf(invocation).Is(Format::kBinary) || !to_stream || (fd == STDOUT_FILENO && isatty(fd) != 1))
    return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format("{} is a binary format; name a file with {}",
                                                invocation.format,
                                                fd == STDOUT_FILENO ? "-o" : "--report-file"));
}

void ComplainOfWarnings(const Report& report) {
  // watch delivers a report at every refresh.
  static auto& printed = *new std::set<std::string>;
  for (const std::string& warning : WarningsOf(report)) {
    if (printed.insert(warning).second) Complain("warning: " + warning);
  }
}

absl::Status Deliver(const Report& report, const Invocation& invocation, int fd) {
  const Format& format = FormatOf(invocation);
  const auto render =
      invocation.settings.IsOn(Setting::kGenSuppressions) ? RenderSuppressions : format.render;
  if (render == RenderSuppressions && report.processes.empty()) {
    Complain(
        fmt::format("warning: there is no ledger in {}, so no rules were written. A program writes one "
                    "when it calls CUDA under cudaledger.",
                    report.folder));
  } else if (format.Is(Format::kNoVerdict) && !IsConclusive(report)) {
    Complain(fmt::format(
        "warning: tracking was incomplete or saw no CUDA, which {} cannot show; the text report says why",
        format.name));
  }
  // Text and JSON hold the warnings, but only text on a stream, or what is on stderr, is sure to be seen.
  const bool seen = invocation.output_file.empty() &&
                    (render == RenderText || (render == RenderJson && fd == STDERR_FILENO));
  if (!seen) ComplainOfWarnings(report);
  return Deliver(
      [&](const RenderOptions& options, std::ostream& out) { render(MergeReport(report), options, out); },
      invocation, fd);
}

absl::Status Deliver(const std::function<void(const RenderOptions&, std::ostream&)>& render,
                     const Invocation& invocation, int fd) {
  const bool to_file = !invocation.output_file.empty() && invocation.output_file != "-";
  if (invocation.output_file == "-") fd = STDOUT_FILENO;
  RenderOptions options = RenderOptionsOf(invocation.settings);
  options.largest_holders = invocation.shows_largest_holders;
  options.colour = !to_file && WantsColour(fd);
  // What goes into a pipe may come out on the same terminal.
  struct stat output {};
  const bool aside = to_file || (fstat(fd, &output) == 0 && S_ISREG(output.st_mode));
  Progress::Say(aside ? "writing the report" : "");
  if (!to_file) {
    // clog is stderr with a buffer, so that the reports of processes that end together do not mingle.
    std::ostream& out = fd == STDOUT_FILENO ? std::cout : std::clog;
    render(options, out);
    return out.flush() ? absl::OkStatus() : FileError("cannot write the report");
  }
  if (const absl::StatusOr<File> old = File::Open(invocation.output_file);
      old.ok() && ReadHeader(*old, "").ok()) {
    return absl::AlreadyExistsError(
        fmt::format("{}: this is a ledger, and the report would replace it", invocation.output_file));
  }
  return WriteWholeFile(
      invocation.output_file, [&](std::ostream& out) { render(options, out); }, 0666);
}

}  // namespace cudaledger::analyzer
