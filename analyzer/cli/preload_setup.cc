// Looks for the preload relative to the analyzer, so that the tree works wherever it is moved.
#include "analyzer/cli/preload_setup.h"

#include <fmt/format.h>

#include <filesystem>

#include "absl/strings/str_split.h"
#include "analyzer/discovery/listing.h"
#include "analyzer/frameworks/frameworks.h"
#include "analyzer/model/frame.h"
#include "analyzer/os/file.h"
#include "catalog/file_names.h"

namespace cudaledger::analyzer {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPreloadName = "libcudaledger.so";

std::string Absolute(const std::string& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error);
  return error ? path : absolute.string();
}

// The loader splits LD_PRELOAD at spaces and colons, with no way to escape them.
absl::StatusOr<std::string> LoadablePath(const std::string& preload) {
  if (preload.find_first_of(" :$") == std::string::npos) return preload;
  for (const std::string& folder : PrivateFolders()) {
    const File opened(OpenPrivateFolder(folder.c_str(), CallingUser(), true));
    const std::string link =
        fmt::format("{}/{:016x}-{}", folder, format::MixText(0, preload), FileName(preload));
    std::error_code error;
    if (opened.fd() >= 0) fs::create_symlink(preload, link, error);
    if (opened.fd() >= 0 && fs::read_symlink(link, error) == preload) return link;
  }
  return absl::InvalidArgumentError(fmt::format(
      "{}: LD_PRELOAD cannot hold a path with a space, colon or dollar sign; move cudaledger", preload));
}

}  // namespace

std::string AnalyzerPath() {
  std::error_code error;
  return fs::read_symlink("/proc/self/exe", error);
}

absl::StatusOr<std::string> FindPreload() {
  const fs::path folder = fs::path(AnalyzerPath()).parent_path();
  const fs::path usual = folder.parent_path() / "lib" / kPreloadName;
  const fs::path in_wheel = folder.parent_path() / "libexec" / kPreloadName;
  for (const fs::path& candidate : {in_wheel, usual, folder / kPreloadName}) {
    if (access(candidate.c_str(), R_OK) == 0) return candidate.string();
  }
  return absl::NotFoundError(
      fmt::format("{} is missing; keep the bin and lib folders together", usual.string()));
}

absl::StatusOr<Variables> PreloadVariables(const Settings& settings) {
  const absl::StatusOr<std::string> preload = FindPreload();
  if (!preload.ok()) return preload.status();
  std::vector<std::string> ours{*preload};
  const bool fails_on_lost = std::ranges::count(settings.List(Setting::kFailOn), "lost") != 0;
  if (settings.IsOn(Setting::kHostHeap) || settings.IsOn(Setting::kHolders) || fails_on_lost)
    ours.push_back(fs::path(*preload).replace_filename(kHeapLibrary));
  for (std::string& library : ours) {
    if (access(library.c_str(), R_OK) != 0) return FileError(library);
    const absl::StatusOr<std::string> loadable = LoadablePath(library);
    if (!loadable.ok()) return loadable.status();
    library = *loadable;
  }
  const char* earlier = std::getenv("LD_PRELOAD");
  std::vector<std::string> libraries =
      absl::StrSplit(earlier == nullptr ? "" : earlier, absl::ByAnyChar(" :"), absl::SkipEmpty());
  std::erase_if(libraries, [&](const std::string& library) {
    return library.ends_with(kPreloadName) || (ours.size() > 1 && library.ends_with(kHeapLibrary));
  });
  // Ours goes before any preloaded CUDA library or allocator, whose exports would win; only a sanitizer
  // insists on being first.
  const auto is_sanitizer = [](const std::string& library) {
    return FileName(library).find("san") != std::string::npos;
  };
  libraries.insert(std::ranges::find_if_not(libraries, is_sanitizer), ours.begin(), ours.end());

  Variables variables{{"LD_PRELOAD", fmt::format("{}", fmt::join(libraries, ":"))}};
  if (!settings.Text(Setting::kOutput).empty())
    variables.emplace_back(Info(Setting::kOutput).variable, OutputFolder(settings));
  for (const auto& [setting, text] : settings.given()) {
    if (setting == Setting::kOutput) continue;
    const bool is_path = setting == Setting::kSysroot || setting == Setting::kBaseline;
    std::vector<std::string> values{is_path && !text.empty() ? Absolute(text) : text};
    if (Info(setting).type == SettingInfo::kPaths) {
      values = settings.List(setting);
      for (std::string& path : values) path = Absolute(path);
    }
    variables.emplace_back(Info(setting).variable, fmt::format("{}", fmt::join(values, ":")));
  }
  if (fails_on_lost && !settings.IsOn(Setting::kHolders))
    variables.emplace_back(Info(Setting::kHolders).variable, "1");
  // Only one tool can have NVTX's calls. By its bare name, the library is found only where it is already
  // loaded.
  constexpr const char* kNvtxVariable = "NVTX_INJECTION64_PATH";
  if (!settings.IsOn(Setting::kNoPools) && std::getenv(kNvtxVariable) == nullptr)
    variables.emplace_back(kNvtxVariable, kPreloadName);
  if (!settings.IsOn(Setting::kNoCaching)) return variables;
  for (const Framework& framework : Frameworks()) {
    for (const auto variable : absl::StrSplit(std::string(framework.no_caching), ' ', absl::SkipEmpty()))
      variables.push_back(absl::StrSplit(variable, '='));
  }
  return variables;
}

std::string OutputFolder(const Settings& settings) {
  const std::string folder = settings.Text(Setting::kOutput);
  return folder.empty() ? PrivateFolders().front() : Absolute(folder);
}

}  // namespace cudaledger::analyzer
