// Every setting, with its flag, its variable and its help, and how numbers in them are read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>

namespace cudaledger {

enum class Setting : uint8_t {
  kOutput,
  kDepth,
  kMaxSize,
  kRunId,
  kQuiet,
  kNoHistory,
  kNoPools,
  kNoCaching,
  kHolders,
  kHostHeap,
  kHeapInterval,
  kHeapSeed,
  kErrorExitcode,
  kFailOn,
  kSuppressions,
  kGenSuppressions,
  kBaseline,
  kSince,
  kKind,
  kDevice,
  kTop,
  kAll,
  kList,
  kWeight,
  kNoSource,
  kMine,
  kSysroot,
  kDebugDir,
};

struct SettingInfo {
  enum Reader : uint8_t { kPreload, kAnalyzer };
  // kPaths are separated by colons, and kWords by commas; their flags may repeat.
  enum Type : uint8_t { kSwitch, kNumber, kSize, kText, kPaths, kWords };

  Reader reader;
  const char* flag;
  const char* variable;
  Type type;
  const char* placeholder;
  const char* default_value;
  uint64_t min;
  uint64_t max;
  const char* help;
};

inline constexpr uint64_t kMaxFrames = 1024;

// In the order of Setting.
// clang-format off
inline constexpr SettingInfo kSettings[] = {
    {SettingInfo::kPreload, "-o,--output", "CUDALEDGER_OUTPUT", SettingInfo::kText, "DIR", "", 0, 0,
     "Folder for the ledgers, made if missing (default: a private folder under /var/tmp)"},
    {SettingInfo::kPreload, "--depth", "CUDALEDGER_DEPTH", SettingInfo::kNumber, "N", "128", 1, kMaxFrames,
     "Frames to keep of each call stack"},
    {SettingInfo::kPreload, "--max-size", "CUDALEDGER_MAX_SIZE", SettingInfo::kSize, "SIZE", "2G", 1 << 18, uint64_t{1} << 36,
     "Largest ledger, in bytes or with K, M or G; past it, calls are only counted"},
    {SettingInfo::kPreload, "--run-id", "CUDALEDGER_RUN_ID", SettingInfo::kText, "NAME", "", 0, 0,
     "Processes with the same run ID are reported together"},
    {SettingInfo::kPreload, "--quiet", "CUDALEDGER_QUIET", SettingInfo::kSwitch, "", "0", 0, 1,
     "Print warnings only: no ledger path and no summary"},
    {SettingInfo::kPreload, "--no-history", "CUDALEDGER_NO_HISTORY", SettingInfo::kSwitch, "", "0", 0, 1,
     "Start no sampling thread; the report then cannot tell what grows"},
    {SettingInfo::kPreload, "--no-pools", "CUDALEDGER_NO_POOLS", SettingInfo::kSwitch, "", "0", 0, 1,
     "Do not record the tensors and arrays inside the frameworks' caches"},
    {SettingInfo::kPreload, "--no-caching", "CUDALEDGER_NO_CACHING", SettingInfo::kSwitch, "", "0", 0, 1,
     "Have run or env set the variables that turn off the caches of PyTorch, JAX, TensorFlow and Numba"},
    {SettingInfo::kPreload, "--holders", "CUDALEDGER_HOLDERS", SettingInfo::kSwitch, "", "0", 0, 1,
     "Record every heap block, to tell which handles are lost and what native code holds the others"},
    {SettingInfo::kPreload, "--host-heap", "CUDALEDGER_HOST_HEAP", SettingInfo::kSwitch, "", "0", 0, 1,
     "Have run or env also preload libcudaledger_heap.so, which samples the host heap"},
    {SettingInfo::kPreload, "--heap-interval", "CUDALEDGER_HEAP_INTERVAL", SettingInfo::kSize, "SIZE", "512K", 1 << 10, 1 << 26,
     "The bytes allocated for each sample of the host heap"},
    {SettingInfo::kPreload, "--heap-seed", "CUDALEDGER_HEAP_SEED", SettingInfo::kNumber, "N", "0", 0, UINT32_MAX,
     "Pick the same samples in each run; 0 picks afresh"},
    {SettingInfo::kAnalyzer, "--error-exitcode", "CUDALEDGER_ERROR_EXITCODE", SettingInfo::kNumber, "N", "0", 0, 255,
     "Exit with N if there are findings, or if tracking was incomplete or saw no CUDA"},
    {SettingInfo::kAnalyzer, "--fail-on", "CUDALEDGER_FAIL_ON", SettingInfo::kWords, "LIST", "unreleased,reclaimed,growing,misuse", 0, 0,
     "What --error-exitcode counts; also takes lost, rose, or an error type such as failed_create"},
    {SettingInfo::kAnalyzer, "--suppressions", "CUDALEDGER_SUPPRESSIONS", SettingInfo::kPaths, "FILE", "", 0, 0,
     "Hide what matches the leak:PATTERN or KIND:PATTERN lines of FILE"},
    {SettingInfo::kAnalyzer, "--gen-suppressions", "CUDALEDGER_GEN_SUPPRESSIONS", SettingInfo::kSwitch, "", "0", 0, 1,
     "Print rules that hide the current findings, in place of the report"},
    {SettingInfo::kAnalyzer, "--baseline", "CUDALEDGER_BASELINE", SettingInfo::kText, "OLD.json", "", 0, 0,
     "Report, and fail on, only what is new or larger than in this JSON report"},
    {SettingInfo::kAnalyzer, "--since", "CUDALEDGER_SINCE", SettingInfo::kText, "CHECKPOINT", "", 0, 0,
     "Leave out what was made before a checkpoint, or before a time into the run such as 90s or 2h"},
    {SettingInfo::kAnalyzer, "--kind", "CUDALEDGER_KIND", SettingInfo::kWords, "LIST", "", 0, 0,
     "Report only these kinds, such as device_memory,event"},
    {SettingInfo::kAnalyzer, "--device", "CUDALEDGER_DEVICE", SettingInfo::kWords, "LIST", "", 0, 0,
     "Report only these devices, as the program numbered them"},
    {SettingInfo::kAnalyzer, "--top", "CUDALEDGER_TOP", SettingInfo::kNumber, "N", "", 1, 1000000000,
     "Show the first N findings of each process (default: what fits a screen; in JSON, all)"},
    {SettingInfo::kAnalyzer, "--all", "CUDALEDGER_ALL", SettingInfo::kSwitch, "", "0", 0, 1,
     "Show whole stacks, all accounts of memory, and what is kept on purpose or suppressed"},
    {SettingInfo::kAnalyzer, "--list", "CUDALEDGER_LIST", SettingInfo::kSwitch, "", "0", 0, 1,
     "Show the single handles of each finding"},
    {SettingInfo::kAnalyzer, "--weight", "CUDALEDGER_WEIGHT", SettingInfo::kText, "bytes|count", "bytes", 0, 0,
     "What folded stacks are weighed by, and what a pprof profile opens on"},
    {SettingInfo::kAnalyzer, "--no-source", "CUDALEDGER_NO_SOURCE", SettingInfo::kSwitch, "", "0", 0, 1,
     "Keep lines of source code out of the HTML report"},
    {SettingInfo::kAnalyzer, "--mine", "CUDALEDGER_MINE", SettingInfo::kWords, "PATTERN", "", 0, 0,
     "Blame and show the code whose package, file or library matches, wherever it is installed"},
    {SettingInfo::kAnalyzer, "--sysroot", "CUDALEDGER_SYSROOT", SettingInfo::kText, "DIR", "", 0, 0,
     "Look for the program and its libraries under DIR"},
    {SettingInfo::kAnalyzer, "--debug-dir", "CUDALEDGER_DEBUG_DIR", SettingInfo::kPaths, "DIR", "", 0, 0,
     "Also look in DIR for binaries and debug files, by name or build ID"},
};
// clang-format on
static_assert(std::size(kSettings) == static_cast<size_t>(Setting::kDebugDir) + 1);

constexpr const SettingInfo& Info(Setting setting) { return kSettings[static_cast<size_t>(setting)]; }

// The value of a switch, number or size, or nothing if `text` is not one within the setting's range.
constexpr std::optional<uint64_t> ParseNumber(const SettingInfo& setting, std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ') || text.ends_with('\r')) text.remove_suffix(1);
  if (setting.type == SettingInfo::kSwitch) {
    if (text == "true" || text == "yes" || text == "on") return 1;
    if (text == "false" || text == "no" || text == "off") return 0;
  }
  unsigned shift = 0;
  if (setting.type == SettingInfo::kSize) {
    if (text.ends_with('B') || text.ends_with('b')) text.remove_suffix(1);
    if (text.ends_with('i')) text.remove_suffix(1);
    const size_t unit = text.empty() ? std::string_view::npos : std::string_view("KkMmGg").find(text.back());
    if (unit != std::string_view::npos) {
      shift = 10 * static_cast<unsigned>(unit / 2 + 1);
      text.remove_suffix(1);
    }
  }
  // A size with a unit may have a fraction, as in 1.5G.
  uint64_t fraction = 0;
  if (const size_t point = text.find('.'); shift != 0 && point != std::string_view::npos) {
    for (; text.size() > point + 1; text.remove_suffix(1)) {
      if (text.back() < '0' || text.back() > '9') return std::nullopt;
      fraction = (fraction + (static_cast<uint64_t>(text.back() - '0') << shift)) / 10;
    }
    text.remove_suffix(1);
  }
  uint64_t value = 0;
  for (const char digit : text) {
    if (digit < '0' || digit > '9') return std::nullopt;
    value = value * 10 + static_cast<uint64_t>(digit - '0');
    if (value > setting.max >> shift) return std::nullopt;
  }
  value = (value << shift) + fraction;
  if (text.empty() || value < setting.min || value > setting.max) return std::nullopt;
  return value;
}

// What to tell a user whose value ParseNumber refused.
constexpr const char* Expected(const SettingInfo& setting) {
  if (setting.type == SettingInfo::kSwitch) return "0 or 1";
  return setting.type == SettingInfo::kSize ? "a size in bytes, or with K, M or G," : "a whole number";
}

}  // namespace cudaledger
