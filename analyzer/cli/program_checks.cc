// Recognises static and set-ID programs, and the launchers that lose the preload.
#include "analyzer/cli/program_checks.h"

#include <fmt/format.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "absl/strings/str_split.h"
#include "analyzer/cli/preload_setup.h"
#include "analyzer/render/phrases.h"
#include "analyzer/symbols/elf_file.h"

namespace cudaledger::analyzer {
namespace {

using Words = std::span<const std::string>;

std::string Joined(Words words) {
  std::string text;
  for (const std::string& word : words) text += " " + ShellQuoted(word);
  return text;
}

std::string Flags(const Settings& settings) {
  std::string text;
  for (const auto& [setting, value] : settings.given()) {
    const std::string_view flag = Info(setting).flag;
    text += fmt::format(" {}", flag.substr(0, flag.find(',')));
    if (Info(setting).type != SettingInfo::kSwitch) text += " " + ShellQuoted(value);
  }
  return text;
}

std::vector<std::string> InsideSudo(Words command, const Settings& settings) {
  constexpr std::string_view kTakeValues[] = {"-u", "-g", "-h", "-p",     "-C",      "-D",
                                              "-R", "-T", "-U", "--user", "--group", "--chdir"};
  size_t own = 1;
  while (own < command.size() &&
         (command[own].starts_with('-') || command[own].find('=') != std::string::npos)) {
    own += std::ranges::count(kTakeValues, command[own]) != 0 ? 2 : 1;
  }
  own = std::min(own, command.size());
  return {
      fmt::format("{} drops LD_PRELOAD, so nothing would be tracked. Put it first:", FileName(command[0])),
      fmt::format(" {} {} run{} --{}", Joined(command.first(own)), ShellQuoted(AnalyzerPath()),
                  Flags(settings), Joined(command.subspan(own)))};
}

std::vector<std::string> InsideContainer(Words command, const Settings& settings) {
  const std::string folder =
      settings.Text(Setting::kOutput).empty() ? "\"$PWD\"/ledgers" : ShellQuoted(OutputFolder(settings));
  const auto verb = std::ranges::find(command, "run");
  const size_t own = verb == command.end() ? 0 : static_cast<size_t>(verb - command.begin()) + 1;
  return {fmt::format(
              "{} starts the program in a container, out of the preload's reach. Bring the preload along:",
              FileName(command[0])),
          fmt::format(" {} -v {}:/opt/libcudaledger.so:ro -v {}:/ledgers -e LD_PRELOAD=/opt/libcudaledger.so "
                      "-e CUDALEDGER_OUTPUT=/ledgers{}",
                      own != 0 ? Joined(command.first(own)) : Joined(command.first(1)) + " run",
                      ShellQuoted(FindPreload().value_or("libcudaledger.so")), folder,
                      own != 0 ? Joined(command.subspan(own)) : " IMAGE COMMAND"),
          fmt::format("  cudaledger report {}", folder)};
}

}  // namespace

std::optional<std::string> FindProgram(const std::string& name) {
  if (name.find('/') != std::string::npos)
    return access(name.c_str(), F_OK) == 0 ? std::optional(name) : std::nullopt;
  const char* search = std::getenv("PATH");
  const std::vector<std::string> folders = absl::StrSplit(search == nullptr ? "/bin:/usr/bin" : search, ':');
  for (const std::string& folder : folders) {
    std::string path = (folder.empty() ? "." : folder) + "/" + name;
    if (struct stat file;
        stat(path.c_str(), &file) == 0 && S_ISREG(file.st_mode) && access(path.c_str(), X_OK) == 0)
      return path;
  }
  return std::nullopt;
}

std::string WhyNotPreloaded(const std::string& path) {
  const std::unique_ptr<ElfFile> program = ElfFile::Open(path);
  if (program == nullptr) return "";
  const struct stat file = program->file().Stat();
  if ((file.st_mode & S_ISUID) != 0 && file.st_uid != getuid())
    return "it is setuid; run it as its owner, or run a copy";
  if ((file.st_mode & S_ISGID) != 0 && file.st_gid != getgid())
    return "it is setgid; run it with its group, or run a copy";
  if (getuid() != 0 && getxattr(path.c_str(), "security.capability", nullptr, 0) > 0)
    return "it has file capabilities; run it as root, or run a copy";
  return program->HasInterpreter() ? "" : "it is statically linked; link it dynamically";
}

std::vector<std::string> BetterCommand(const std::vector<std::string>& command, const Settings& settings) {
  const auto is_engine = [](std::string_view word) {
    return FileName(word) == "docker" || FileName(word) == "podman" || FileName(word) == "nerdctl" ||
           FileName(word) == "nvidia-docker";
  };
  const std::string_view name = FileName(command.front());
  const bool sudo = name == "sudo" || name == "doas";
  if (is_engine(name) || (sudo && command.size() > 1 && is_engine(command[1])))
    return InsideContainer(command, settings);
  return sudo ? InsideSudo(command, settings) : std::vector<std::string>();
}

std::string HintForMissing(const std::string& name) {
  if (name.find('/') != std::string::npos || access(name.c_str(), F_OK) != 0) return "";
  return fmt::format("; did you mean `{}{}`?", name.ends_with(".py") ? "python " : "./", name);
}

}  // namespace cudaledger::analyzer
