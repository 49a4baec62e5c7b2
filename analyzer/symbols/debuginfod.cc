// Calls libdebuginfod. It is loaded on demand, as libdwfl loads it, because it brings in libcurl and the
// machine's TLS library, which the analyzer must be able to run without.
#include "analyzer/symbols/debuginfod.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>

#include "absl/strings/ascii.h"

namespace cudaledger::analyzer {
namespace {

// Once failed requests have taken this long in all, no more are made. A report may have hundreds of modules.
constexpr std::chrono::seconds kMaxTimeLost{10};

class DebuginfodClient {
 public:
  DebuginfodClient() {
    void* library = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
      given_up_ = absl::UnavailableError(fmt::format("{}; install libdebuginfod", dlerror()));
      return;
    }
    // The library's own defaults would wait for a silent server for 90 s, three times.
    setenv("DEBUGINFOD_TIMEOUT", std::to_string(kMaxTimeLost.count()).c_str(), 0);
    setenv("DEBUGINFOD_RETRY_LIMIT", "0", 0);
    const auto begin = reinterpret_cast<void* (*)()>(dlsym(library, "debuginfod_begin"));
    find_ = reinterpret_cast<Find>(dlsym(library, "debuginfod_find_debuginfo"));
    if (begin != nullptr && find_ != nullptr) client_ = begin();
    if (client_ == nullptr) given_up_ = absl::UnavailableError("libdebuginfod could not be started");
  }

  absl::StatusOr<std::string> Fetch(const std::string& build_id) {
    if (!given_up_.ok()) return given_up_;
    const auto start = std::chrono::steady_clock::now();
    char* found = nullptr;
    // A length of 0 means that the ID is text.
    const int result = find_(client_, build_id.c_str(), 0, &found);
    if (result >= 0) {
      close(result);
      std::string path = found;
      std::free(found);
      return path;
    }
    if (result == -ENOENT) return "";
    absl::Status failure = absl::UnavailableError(
        result == -ETIME ? "timed out; DEBUGINFOD_TIMEOUT sets the seconds" : std::strerror(-result));
    time_lost_ += std::chrono::steady_clock::now() - start;
    if (result == -ETIME || time_lost_ >= kMaxTimeLost) given_up_ = failure;
    return failure;
  }

 private:
  using Find = int (*)(void* client, const char* build_id, int length, char** path);

  Find find_ = nullptr;
  void* client_ = nullptr;
  std::chrono::steady_clock::duration time_lost_{};
  absl::Status given_up_;
};

}  // namespace

absl::StatusOr<std::string> FetchDebugFile(const std::string& build_id) {
  const char* servers = std::getenv("DEBUGINFOD_URLS");
  if (servers == nullptr || absl::StripAsciiWhitespace(servers).empty()) return "";
  // The ID comes from a ledger, and becomes part of a URL and of a path.
  if (build_id.empty() || build_id.find_first_not_of("0123456789abcdef") != std::string::npos) return "";
  static DebuginfodClient client;
  return client.Fetch(build_id);
}

}  // namespace cudaledger::analyzer
