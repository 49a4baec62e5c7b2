// Parses the command line and starts a command.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <climits>
#include <filesystem>
#include <iostream>

#include "absl/strings/numbers.h"
#include "absl/time/time.h"
#include "analyzer/cli/commands/commands.h"
#include "analyzer/cli/held_rules.h"
#include "analyzer/cli/reporting.h"
#include "analyzer/cli/usage.h"

namespace cudaledger::analyzer {
namespace {

// All of the reader's, or only those named.
void AddSettings(CLI::App& command, SettingInfo::Reader reader, Settings& settings,
                 const std::set<Setting>& only = {}) {
  for (size_t i = 0; i < std::size(kSettings); ++i) {
    const SettingInfo& info = kSettings[i];
    if (info.reader != reader || (!only.empty() && !only.contains(static_cast<Setting>(i)))) continue;
    std::string help = info.help;
    if (*info.default_value != '\0' && std::string_view(info.default_value) != "0")
      help += std::string(" (default: ") + info.default_value + ")";
    help += std::string(" [") + info.variable + "]";
    const auto give = [&settings, i](const std::string& value) {
      settings.Give(static_cast<Setting>(i), value);
    };
    CLI::Option* option = nullptr;
    if (info.type == SettingInfo::kSwitch) {
      option = command.add_flag_callback(
          info.flag, [give] { give("1"); }, help);
    } else {
      const auto give_all = [give](const std::vector<std::string>& values) {
        std::ranges::for_each(values, give);
      };
      option = command.add_option_function<std::vector<std::string>>(info.flag, give_all, help);
      option->type_name(info.placeholder)->allow_extra_args(false)->expected(1)->take_all();
    }
    option->group(reader == SettingInfo::kPreload ? "Tracking" : "Reporting");
  }
}

CLI::Option* AddFormat(CLI::App& command, Invocation& invocation) {
  std::vector<std::string> names;
  for (const Format& format : kFormats) names.emplace_back(format.name);
  return command
      .add_option("--format", invocation.format, "The report's format (default: by the file's name, or text)")
      ->type_name("F")
      ->transform(CLI::IsMember(names, CLI::ignore_case));
}

// A number alone is in seconds.
absl::Duration ParseTime(const char* flag, const std::string& text, absl::Duration least,
                         absl::Duration most) {
  absl::Duration time;
  if (double seconds = 0; absl::SimpleAtod(text, &seconds)) {
    time = absl::Seconds(seconds);
  } else if (!absl::ParseDuration(text, &time)) {
    throw CLI::ValidationError(flag, text + " is not a time such as 90s, 10m or 2h");
  }
  if (time >= least && time <= most) return time;
  throw CLI::ValidationError(flag, text + " is not a time from " + absl::FormatDuration(least) + " to " +
                                       absl::FormatDuration(most));
}

CLI::Option* AddPidOption(CLI::App& command, const char* names, Invocation& invocation, const char* help) {
  return command.add_option(names, invocation.pid, help)
      ->type_name("PID")
      ->check(CLI::Range(1, INT_MAX).description(""));
}

void AddPid(CLI::App& command, CLI::Option* operand, Invocation& invocation) {
  AddPidOption(command, "-p,--pid", invocation,
               "A running process, or the launcher of some, in place of LEDGER")
      ->excludes(operand);
}

void AddDiff(CLI::App& diff, Invocation& invocation) {
  diff.add_option("--format", invocation.format,
                  "The comparison's format (default: by the file's name, or text)")
      ->type_name("F")
      ->transform(CLI::IsMember({"text", "json"}, CLI::ignore_case));
  diff.add_option("-o,--output", invocation.output_file, "Write it here, not to stdout")->type_name("FILE");
  AddSettings(
      diff, SettingInfo::kAnalyzer, invocation.settings,
      {Setting::kErrorExitcode, Setting::kFailOn, Setting::kSuppressions, Setting::kKind, Setting::kDevice,
       Setting::kTop, Setting::kAll, Setting::kMine, Setting::kSysroot, Setting::kDebugDir});
  for (const char* side : {"OLD", "NEW"}) {
    const auto take = [&invocation](const std::string& path) { invocation.operands.push_back(path); };
    diff.add_option_function<std::string>(side, take, "A ledger, or a folder whose newest run is read")
        ->required();
  }
}

void AddWatch(CLI::App& watch, Invocation& invocation) {
  AddPid(watch,
         watch.add_option("LEDGER", invocation.operands, "A ledger or a folder (default: the output folder)")
             ->expected(0, 1),
         invocation);
  const auto take_interval = [&invocation](const std::string& text) {
    invocation.interval_seconds =
        absl::ToDoubleSeconds(ParseTime("--interval", text, absl::Milliseconds(10), absl::Hours(24)));
  };
  watch
      .add_option_function<std::string>("--interval", take_interval,
                                        "The time between refreshes (default: 1s)")
      ->type_name("TIME");
  CLI::Option* file = watch
                          .add_option("-o,--output", invocation.output_file,
                                      "Keep a report fresh in FILE, in place of the view")
                          ->type_name("FILE");
  AddFormat(watch, invocation)->needs(file);
  watch.add_option("-n,--count", invocation.count, "Stop after N refreshes")
      ->type_name("N")
      ->check(CLI::Range(1, INT_MAX).description(""));
  AddSettings(watch, SettingInfo::kAnalyzer, invocation.settings,
              {Setting::kSuppressions, Setting::kBaseline, Setting::kSince, Setting::kKind, Setting::kDevice,
               Setting::kTop, Setting::kAll, Setting::kWeight, Setting::kNoSource, Setting::kMine,
               Setting::kSysroot, Setting::kDebugDir});
}

void AddAttach(CLI::App& attach, Invocation& invocation) {
  AddPidOption(attach, "PID,-p,--pid", invocation, "The process")->required();
  const auto take_duration = [&invocation](const std::string& text) {
    invocation.duration_us = absl::ToInt64Microseconds(
        ParseTime("--duration", text, absl::Milliseconds(1), absl::Hours(24 * 365)));
  };
  CLI::Option* duration =
      attach
          .add_option_function<std::string>("--duration", take_duration,
                                            "Record for this long, such as 10m; then stop and report")
          ->type_name("TIME");
  AddFormat(attach, invocation)->needs(duration);
  attach.add_option("--report-file", invocation.output_file, "Write the report here, not to stdout")
      ->type_name("FILE")
      ->needs(duration);
  AddSettings(attach, SettingInfo::kPreload, invocation.settings,
              {Setting::kOutput, Setting::kDepth, Setting::kMaxSize, Setting::kRunId, Setting::kNoPools});
  AddSettings(attach, SettingInfo::kAnalyzer, invocation.settings);
}

// Reads what a command line means without saying it.
void FillIn(const CLI::App& command, Invocation& invocation) {
  if (const CLI::Option* format = command.get_option_no_throw("--format");
      format != nullptr && format->empty())
    invocation.format = FormatOfFile(invocation.output_file).name;
  std::vector<std::string>& operands = invocation.operands;
  const bool takes_pid =
      command.get_option_no_throw("LEDGER") != nullptr && command.get_option_no_throw("--pid") != nullptr;
  std::error_code error;
  if (int pid = 0; takes_pid && operands.size() == 1 && absl::SimpleAtoi(operands.front(), &pid) && pid > 0 &&
                   !std::filesystem::exists(operands.front(), error)) {
    invocation.pid = pid;
    operands.clear();
  }
  const std::string folder = invocation.settings.Text(Setting::kOutput);
  if (command.get_option_no_throw("--report-file") != nullptr && !FormatOfFile(folder).endings.empty())
    Complain("warning: " + folder +
             " will be the folder for the ledgers. To name the report, use --report-file.");
}

int Main(int argc, char** argv) {
  CLI::App app("Finds CUDA resource leaks in programs that nobody can modify.", "cudaledger");
  app.set_version_flag("--version", "cudaledger " CUDALEDGER_VERSION);
  app.footer("Start with: cudaledger run -- ./your_program");
  app.require_subcommand(0, 1);
  app.formatter(std::make_shared<HelpFormatter>());
  Invocation invocation;
  int (*chosen)(const Invocation&) = nullptr;
  const auto add = [&](const char* name, int (*command)(const Invocation&), const char* help) {
    return app.add_subcommand(name, help)->callback([&chosen, command] { chosen = command; })->footer("");
  };

  CLI::App* run =
      add("run", RunCommand, "Run a command and its children under the preload, and report however it ends");
  AddFormat(*run, invocation);
  run->add_option("--report-file", invocation.output_file, "Write the report here, not to stderr")
      ->type_name("FILE");
  AddSettings(*run, SettingInfo::kPreload, invocation.settings);
  AddSettings(*run, SettingInfo::kAnalyzer, invocation.settings);
  run->add_option("COMMAND", invocation.operands, "The command and its arguments, best after --");
  run->positionals_at_end();

  AddAttach(*add("attach", AttachCommand, "Begin to track a process that is already running"), invocation);

  CLI::App* report = add("report", ReportCommand, "Report on ledgers, also while their processes run");
  AddFormat(*report, invocation);
  report->add_option("-o,--output", invocation.output_file, "Write the report here, not to stdout")
      ->type_name("FILE");
  const auto print_rules = [] {
    RenderHeldRules(std::cout);
    throw CLI::Success();
  };
  report->add_flag_callback("--held-rules", print_rules,
                            "Print the rules for what libraries and frameworks keep on purpose");
  AddSettings(*report, SettingInfo::kAnalyzer, invocation.settings);
  AddPid(*report,
         report->add_option("LEDGER", invocation.operands,
                            "Ledgers, or folders whose newest run is read (default: the output folder)"),
         invocation);

  CLI::App* snapshot = add("snapshot", SnapshotCommand, "Copy a running process's ledger, with its symbols");
  AddPid(
      *snapshot,
      snapshot->add_option("LEDGER", invocation.operands, "The ledger, or a folder whose newest run has one")
          ->expected(0, 1),
      invocation);
  snapshot->add_option("-o,--output", invocation.output_file, "The copy")->type_name("FILE")->required();
  AddSettings(*snapshot, SettingInfo::kAnalyzer, invocation.settings,
              {Setting::kSysroot, Setting::kDebugDir});

  CLI::App* holders =
      add("holders", HoldersCommand, "Find out now what holds a running process's handles, and report");
  holders->preparse_callback([&](size_t) { invocation.shows_largest_holders = true; });
  AddPidOption(*holders, "PID,-p,--pid", invocation, "A running process, or the launcher of some")
      ->required();
  AddFormat(*holders, invocation);
  holders->add_option("-o,--output", invocation.output_file, "Write the report here, not to stdout")
      ->type_name("FILE");
  AddSettings(*holders, SettingInfo::kAnalyzer, invocation.settings);

  AddDiff(*add("diff", DiffCommand, "Show what changed between two snapshots, runs or builds"), invocation);
  AddWatch(*add("watch", WatchCommand, "Show running processes' findings as they change"), invocation);

  CLI::App* env = add("env", EnvCommand, "Print the variables to set for a service, container or kernel");
  env->add_flag("--export", invocation.as_exports, "Print commands for a shell's eval");
  AddSettings(*env, SettingInfo::kPreload, invocation.settings);
  AddSettings(*env, SettingInfo::kAnalyzer, invocation.settings);

  CLI::App* doctor = add("doctor", DoctorCommand, "Check whether this machine and a program can be tracked");
  doctor->add_option("PROGRAM", invocation.operands, "The program")->expected(0, 1);
  AddPidOption(*doctor, "-p,--pid", invocation, "Check whether this running process can be attached to");
  AddSettings(*doctor, SettingInfo::kPreload, invocation.settings);

  add("exit-summary", ExitSummaryCommand, "")->group("")->add_option("LEDGER", invocation.operands);
  add("alive-since", AliveSinceCommand, "")->group("")->add_option("TIME", invocation.operands)->required();
  add("tensors-alive-since", TensorsAliveSinceCommand, "")
      ->group("")
      ->add_option("TIME", invocation.operands)
      ->required();

  // The traced command's words are kept from the parser, which would read [a,b] as a list.
  char** const end = argv + argc;
  char** const dashes =
      argc > 1 && std::string_view(argv[1]) == "run" ? std::find(argv, end, std::string_view("--")) : end;
  const absl::StatusOr<std::vector<std::string>> words = NormalizeArguments(app, {argv + 1, dashes});
  if (!words.ok()) return Refuse(words.status());
  try {
    app.parse(std::vector(words->rbegin(), words->rend()));
  } catch (const CLI::Success& shown) {
    return app.exit(shown);
  } catch (const CLI::ParseError& error) {
    Complain(std::string(error.what()) + ". See --help.");
    return kUsageError;
  }
  invocation.operands.insert(invocation.operands.end(),
                             dashes != end && invocation.operands.empty() ? dashes + 1 : dashes, end);
  if (chosen == nullptr) {
    std::cerr << app.help();
    return kUsageError;
  }
  if (const absl::Status flags = invocation.settings.CheckFlags(); !flags.ok()) return Refuse(flags);
  FillIn(*app.get_subcommands().front(), invocation);
  return chosen(invocation);
}

}  // namespace
}  // namespace cudaledger::analyzer

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  return cudaledger::analyzer::Main(argc, argv);
}
