// The request is a counter in the ledger's first block, on which the process's sampler waits.
#include "analyzer/discovery/search_request.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "analyzer/ledger/header.h"

namespace cudaledger::analyzer {
namespace {

// Another search may have to end first.
constexpr std::chrono::seconds kMaxWait(50);
constexpr std::chrono::milliseconds kPollInterval(2);

absl::Status WithRequests(const OpenLedger& ledger, auto ask) {
  if (const auto header = ReadHeader(ledger.file, ledger.path); !header.ok()) return header.status();
  // The ledger's name may be gone, or mean another file in this mount namespace.
  const File file(open(fmt::format("/proc/self/fd/{}", ledger.file.fd()).c_str(), O_RDWR | O_CLOEXEC));
  void* block = mmap(nullptr, format::kBlockSize, PROT_READ | PROT_WRITE, MAP_SHARED, file.fd(), 0);
  if (block == MAP_FAILED)
    return absl::PermissionDeniedError(fmt::format(
        "{}: to make a request, the ledger must be writable; run this as the program's user", ledger.path));
  const absl::Cleanup unmap = [block] { munmap(block, format::kBlockSize); };
  auto& requests =
      *reinterpret_cast<format::SearchRequests*>(static_cast<char*>(block) + format::SearchRequests::kOffset);
  if (std::atomic_ref(requests.listening) == 0) {
    return absl::FailedPreconditionError(
        fmt::format("process {} takes no requests: it has made nothing yet, runs with --no-history, or has "
                    "an older preload",
                    ledger.pid));
  }
  return ask(requests);
}

absl::Status AskForSearch(const OpenLedger& ledger, format::SearchRequests& requests) {
  const uint32_t request = ++std::atomic_ref(requests.asked);
  syscall(SYS_futex, &requests.asked, FUTEX_WAKE, 1);
  const auto deadline = std::chrono::steady_clock::now() + kMaxWait;
  // The counters wrap around.
  while (static_cast<int32_t>(std::atomic_ref(requests.answered) - request) < 0) {
    if (!IsInUse(ledger.file))
      return absl::AbortedError(fmt::format("process {} ended before it answered", ledger.pid));
    if (std::chrono::steady_clock::now() > deadline) {
      return absl::DeadlineExceededError(
          fmt::format("process {} did not answer in {} s. It may be stopped, or one of its threads may keep "
                      "Python's GIL; the answer goes into the ledger when it comes",
                      ledger.pid, kMaxWait.count()));
    }
    std::this_thread::sleep_for(kPollInterval);
  }
  return absl::OkStatus();
}

absl::Status AskToStop(const OpenLedger& ledger, format::SearchRequests& requests) {
  std::atomic_ref(requests.stop) = 1;
  syscall(SYS_futex, &requests.asked, FUTEX_WAKE, 1);
  const auto deadline = std::chrono::steady_clock::now() + kMaxWait;
  for (; IsInUse(ledger.file); std::this_thread::sleep_for(kPollInterval)) {
    if (std::chrono::steady_clock::now() > deadline)
      return absl::DeadlineExceededError(
          fmt::format("process {} has not stopped recording yet; it may be stopped itself", ledger.pid));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RequestSearch(const OpenLedger& ledger) {
  return WithRequests(ledger,
                      [&](format::SearchRequests& requests) { return AskForSearch(ledger, requests); });
}

absl::Status RequestStop(const OpenLedger& ledger) {
  return WithRequests(ledger, [&](format::SearchRequests& requests) { return AskToStop(ledger, requests); });
}

}  // namespace cudaledger::analyzer
