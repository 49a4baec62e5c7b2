// Makes the calls into the ledger that the core and the sampler would, in the order of time.
#include "tests/unit/trends/simulated_process.h"

#include <csignal>
#include <map>

#include "preload/ledger/ledger.h"
#include "preload/monitor/accumulator.h"

namespace {
uint64_t simulated_us = 0;
}  // namespace

// The linker sends the ledger's calls of clock_gettime here.
extern "C" int SimulatedClock(clockid_t clock, timespec* now) __asm__("__wrap_clock_gettime");
int SimulatedClock(clockid_t clock, timespec* now) {
  const uint64_t time_us = clock == CLOCK_MONOTONIC_COARSE ? simulated_us / 4000 * 4000 : simulated_us;
  *now = {static_cast<time_t>(time_us / 1'000'000), static_cast<long>(time_us % 1'000'000 * 1000)};
  return 0;
}

namespace cudaledger::trends {
namespace {

using preload::HandleKey;

uint64_t Microseconds(double seconds) { return static_cast<uint64_t>(seconds * 1e6); }

class Recording {
 public:
  Recording() {
    format::Identity identity{};
    identity.block_size = format::kBlockSize;
    ledger_.file.Start(-1, identity, uint64_t{1} << 30);
  }
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() {
    accumulator_.Free();
    ledger_.file.Abandon();
  }

  // Takes the samples that are due: only the few in each bucket that a short run gets.
  void AdvanceTo(double seconds) {
    for (; next_sample_us_ <= Microseconds(seconds);
         next_sample_us_ +=
         preload::PauseAfter(next_sample_us_, format::Mix(next_sample_us_, 1), UINT64_MAX)) {
      Sample(next_sample_us_);
    }
    simulated_us = Microseconds(seconds);
  }

  void Sample(uint64_t now_us) {
    accumulator_.Begin(now_us);
    for (format::SiteId site{1}; site < ledger_.sites.end(); ++site)
      accumulator_.Site(site, ledger_.sites[site], ledger_.sites.LiveCount(site),
                        ledger_.sites.LiveBytes(site));
    accumulator_.End();
  }

  void Create(Place place, uint64_t value, uint64_t bytes) {
    ledger_.handles.Add(cache_, {0, SiteOf(place), value, bytes, ledger_.Now(), 0, 0, {}, {}},
                        ledger_.handles.PositionToAdd(HandleKey(Kind::kDeviceMemory, value)),
                        Kind::kDeviceMemory);
  }

  void Release(uint64_t value) {
    const auto position = ledger_.handles.PositionToTake(HandleKey(Kind::kDeviceMemory, value));
    ledger_.handles.Retire(cache_, ledger_.handles.Take(position, {}, {}));
  }

  void Fail(Place place, uint64_t bytes) {
    constexpr int kOutOfMemory = 2;
    ledger_.errors.Add(format::ErrorType::kFailedCreate,
                       {0, {}, SiteOf(place), kOutOfMemory, {}, {}, 0, bytes, ledger_.Now(), {}});
  }

  std::string Finish(Program::Ending ending, bool lifetimes) {
    // The real sampler never pauses for much longer than a second.
    Sample(simulated_us);
    if (lifetimes) ledger_.strings.AddMetadata(format::kMetadataLifetimes, "recorded");
    format::Status& status = ledger_.file.status();
    status.end_us.Set(simulated_us);
    if (ending == Program::kRunning) {
      ledger_.strings.AddMetadata("snapshot_us", std::to_string(simulated_us));
    } else {
      status.code.Set(ending == Program::kExited ? 0 : ending == Program::kKilled ? SIGKILL : SIGABRT);
      status.ending.Set(static_cast<uint64_t>(ending == Program::kExited ? format::ExitKind::kExit
                                                                         : format::ExitKind::kSignal));
    }
    const preload::UniqueFd file(memfd_create("ledger", 0));
    ledger_.file.CopyTo(file.get());
    std::string bytes(static_cast<size_t>(lseek(file.get(), 0, SEEK_END)), '\0');
    bytes.resize(static_cast<size_t>(std::max<ssize_t>(pread(file.get(), bytes.data(), bytes.size(), 0), 0)));
    return bytes;
  }

 private:
  format::Frame FrameAt(const char* file, const char* function, int line) {
    return format::PythonLocation{ledger_.strings.Intern(file), ledger_.strings.Intern(function),
                                  static_cast<uint32_t>(line)}
        .AsFrame();
  }

  format::SiteId SiteOf(Place place) {
    format::SiteId& site = sites_[{place.line, place.caller}];
    if (site != 0) return site;
    const format::Frame frames[] = {
        FrameAt("/lib/python3.12/site-packages/numba/cuda/api.py", "to_device", 1),
        FrameAt("/srv/app.py", "allocate", place.line), FrameAt("/srv/main.py", "main", 1 + place.caller)};
    const format::StackId stack = ledger_.stacks.Intern(std::span(frames).subspan(place.in_library ? 0 : 1));
    return site = ledger_.sites.Intern({stack, Kind::kDeviceMemory, "cuMemAlloc", 0, {}});
  }

  preload::Scratch<preload::Ledger> ledger_memory_;
  preload::Scratch<preload::ThreadCache> cache_memory_;
  preload::Ledger& ledger_ = *ledger_memory_;
  preload::ThreadCache& cache_ = *cache_memory_;
  preload::Accumulator<preload::HistoryStore> accumulator_{ledger_.history};
  std::map<std::pair<int, int>, format::SiteId> sites_;
  uint64_t next_sample_us_ = 0;
};

}  // namespace

void Program::CleanUp(double start, double length) {
  std::erase_if(buffers_, [&](const Life& life) { return life.created >= start; });
  for (Life& life : buffers_) life.released = std::min(life.released, start + length * life.created / start);
}

void Program::Pause(double start, double length) {
  for (auto* lives : {&buffers_, &failures_}) {
    for (Life& life : *lives) {
      for (double* time : {&life.created, &life.released}) *time += *time > start ? length : 0;
    }
  }
}

std::string Program::Run(double seconds, Ending ending, bool lifetimes) const {
  enum Action : uint8_t { kCreate, kFail, kRelease };
  std::vector<std::tuple<double, Action, size_t>> events;
  for (size_t i = 0; i < buffers_.size(); ++i) {
    events.emplace_back(buffers_[i].created, kCreate, i);
    events.emplace_back(std::max(buffers_[i].released, buffers_[i].created), kRelease, i);
  }
  for (size_t i = 0; i < failures_.size(); ++i) events.emplace_back(failures_[i].created, kFail, i);
  std::ranges::sort(events);

  simulated_us = 0;
  Recording recording;
  for (const auto& [time, action, i] : events) {
    if (time > seconds) break;
    recording.AdvanceTo(time);
    if (action == kCreate) recording.Create(buffers_[i].place, i + 1, buffers_[i].bytes);
    if (action == kRelease) recording.Release(i + 1);
    if (action == kFail) recording.Fail(failures_[i].place, failures_[i].bytes);
  }
  recording.AdvanceTo(seconds);
  return recording.Finish(ending, lifetimes);
}

}  // namespace cudaledger::trends
