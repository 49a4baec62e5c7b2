// cudaledger doctor.
#include <dlfcn.h>
#include <fmt/core.h>
#include <fmt/format.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <iostream>

#include "analyzer/attach/target.h"
#include "analyzer/cli/commands/commands.h"
#include "analyzer/cli/preload_setup.h"
#include "analyzer/cli/program_checks.h"
#include "analyzer/render/phrases.h"
#include "catalog/libraries.h"
#include "config/ledger_folders.h"

namespace cudaledger::analyzer {
namespace {

constexpr uint64_t kMinFreeBytes = 1 << 20;

struct Check {
  enum Result : uint8_t { kOk, kWarning, kProblem };
  Result result;
  std::string subject;
  std::string text;
};

Check CheckPreload() {
  const absl::StatusOr<std::string> preload = FindPreload();
  return {preload.ok() ? Check::kOk : Check::kProblem, "preload",
          preload.ok() ? *preload : std::string(preload.status().message())};
}

Check CheckDriver() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  if (driver == nullptr)
    return {Check::kProblem, "driver",
            "libcuda.so.1 cannot be loaded: CUDA programs cannot run here, but ledgers can be read"};
  // Returns the call's result, or the driver's "not found".
  const auto call = [&]<class Argument>(const char* name, Argument argument) {
    auto* function = reinterpret_cast<int (*)(Argument)>(dlsym(driver, name));
    return function == nullptr ? 500 : function(argument);
  };
  int version = 0;
  int devices = 0;
  call("cuDriverGetVersion", &version);
  const std::string name = fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
  if (const int code = call("cuInit", 0U))
    return {Check::kProblem, "driver",
            fmt::format("{}, but cuInit fails with error {} ({})", name, code,
                        FindResult("driver", code).meaning)};
  call("cuDeviceGetCount", &devices);
  if (version < 10000) return {Check::kWarning, "driver", name + " is older than 10.0, the oldest supported"};
  return {Check::kOk, "driver", fmt::format("{}, {}", name, Count(static_cast<uint64_t>(devices), "device"))};
}

Check CheckUnwinder() {
#ifdef CUDALEDGER_LINK_LIBUNWIND
  return {Check::kOk, "unwinder", "libunwind, inside the preload"};
#else
  utsname system{};
  uname(&system);
  const std::string library = fmt::format("libunwind-{}.so.8", system.machine);
  if (dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL) != nullptr) return {Check::kOk, "unwinder", library};
  return {Check::kWarning, "unwinder",
          library + " is missing, so stacks come from libgcc, which is much slower; install libunwind8"};
#endif
}

Check CheckOutput(const Settings& settings) {
  const std::string folder = OutputFolder(settings);
  const auto fail = [&](std::string_view why) {
    return Check{Check::kProblem, "output folder",
                 fmt::format("{}: {}; choose another with -o", folder, why)};
  };
  std::filesystem::path existing = folder;
  std::error_code error;
  while (!std::filesystem::exists(existing, error) && existing.has_relative_path())
    existing = existing.parent_path();
  if (!std::filesystem::is_directory(existing, error)) return fail(existing.string() + " is not a folder");
  if (access(existing.c_str(), W_OK | X_OK) != 0) return fail(std::strerror(errno));
  struct statfs system {};
  statfs(existing.c_str(), &system);
  const uint64_t free = system.f_bavail * static_cast<uint64_t>(system.f_bsize);
  if (system.f_blocks != 0 && free < kMinFreeBytes) return fail("its file system is full");
  if (std::ranges::count(kUnsafeFileSystems, static_cast<uint32_t>(system.f_type)) != 0) {
    return {
        Check::kWarning, "output folder",
        folder + ": its file system is unsafe to map, so ledgers are kept locally and moved there at exit"};
  }
  return {Check::kOk, "output folder", fmt::format("{} ({} free)", folder, Size(free))};
}

void CheckVariables(const Settings& settings, std::vector<Check>& checks) {
  for (const auto reader : {SettingInfo::kPreload, SettingInfo::kAnalyzer}) {
    for (const std::string& problem : settings.BadVariables(reader))
      checks.push_back({Check::kWarning, "settings", problem});
  }
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "="));
    if (name.starts_with("CUDALEDGER_") &&
        std::ranges::none_of(kSettings, [&](const SettingInfo& info) { return name == info.variable; })) {
      checks.push_back(
          {Check::kWarning, "settings", fmt::format("{} is not a setting; see cudaledger run --help", name)});
    }
  }
}

void CheckProgram(const std::string& name, const Settings& settings, std::vector<Check>& checks) {
  if (const auto advice = BetterCommand({name}, settings); !advice.empty())
    return checks.push_back({Check::kProblem, "program", advice[0] + advice[1]});
  const std::optional<std::string> path = FindProgram(name);
  if (!path)
    return checks.push_back({Check::kProblem, "program", name + " was not found" + HintForMissing(name)});
  if (access(path->c_str(), X_OK) != 0)
    return checks.push_back({Check::kProblem, "program", *path + " is not executable"});
  const std::unique_ptr<ElfFile> file = ElfFile::Open(*path);
  if (file == nullptr)
    return checks.push_back(
        {Check::kOk, "program", *path + " is a script; check the programs that it starts"});
  const std::string why = WhyNotPreloaded(*path);
  checks.push_back({why.empty() ? Check::kOk : Check::kProblem, "program",
                    why.empty() ? *path : fmt::format("the preload cannot enter {}: {}", *path, why)});

  ModuleIdentity identity = IdentityOf(*file);
  identity.path = std::filesystem::absolute(*path);
  const FoundFiles found = FindFiles(identity, {});
  ElfFile& best = found.debug != nullptr ? *found.debug : *file;
  if (!found.problem.empty()) {
    checks.push_back({Check::kWarning, "debug info", found.problem});
  } else if (found.with_debug_info != nullptr) {
    checks.push_back({Check::kOk, "debug info", best.path()});
  } else {
    checks.push_back(
        {Check::kWarning, "debug info",
         best.HasSection(".symtab")
             ? "none, so reports name functions but not lines; compile with -g"
             : "none, and no symbols, so reports show offsets; compile with -g and do not strip"});
  }
  for (const std::string& needed : file->NeededLibraries()) {
    if (const Library* outside = FindLibrary(needed, Library::kOutsideCuda)) {
      checks.push_back({Check::kWarning, "blind spot",
                        fmt::format("{} ({}) takes GPU memory outside CUDA, which is not tracked", needed,
                                    outside->title)});
    }
  }
}

Check CheckProcess(pid_t pid) {
  const absl::StatusOr<std::string> preload = FindPreload();
  const absl::Status possible = preload.ok() ? CheckAttachable(pid, *preload) : preload.status();
  if (!possible.ok()) return {Check::kProblem, "process", std::string(possible.message())};
  return {Check::kOk, "process", fmt::format("`cudaledger attach {}` can attach to it", pid)};
}

}  // namespace

int DoctorCommand(const Invocation& invocation) {
  std::vector<Check> checks{CheckPreload(), CheckDriver(), CheckUnwinder(), CheckOutput(invocation.settings)};
  CheckVariables(invocation.settings, checks);
  for (const std::string& program : invocation.operands) CheckProgram(program, invocation.settings, checks);
  if (invocation.pid != 0) checks.push_back(CheckProcess(invocation.pid));
  constexpr const char* kLabels[] = {"ok", "warning", "PROBLEM"};
  for (const Check& check : checks)
    std::cout << fmt::format("{:<8} {:<14} {}\n", kLabels[check.result], check.subject,
                             Printable(check.text));
  return std::ranges::count(checks, Check::kProblem, &Check::result) != 0 ? 1 : 0;
}

}  // namespace cudaledger::analyzer
