// Resolves what a ledger has no symbols for and attaches the result, once or now and then.
#include "analyzer/cli/embed_symbols.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <fmt/format.h>

#include <chrono>

#include "analyzer/ledger/attachments.h"
#include "analyzer/ledger/header.h"
#include "analyzer/ledger/reader.h"

namespace cudaledger::analyzer {
namespace {

using std::chrono::nanoseconds;

constexpr nanoseconds kFirstPause = std::chrono::milliseconds(200);
constexpr nanoseconds kUsualPause = std::chrono::seconds(2);
// The thread rests this many times as long as it worked.
constexpr int kRestPerWork = 100;
// Well below the usual limit on descriptors.
constexpr size_t kMaxHeld = 256;

nanoseconds ThreadTime() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec);
}

}  // namespace

absl::Status EmbedSymbols(const Ledger& ledger, Symbolizer& symbolizer, const Settings& settings) {
  if (ledger.path.empty()) return absl::OkStatus();
  const SavedSymbols symbols = symbolizer.Unsaved(ledger);
  if (symbols.empty()) return absl::OkStatus();
  const absl::StatusOr<File> file = File::Open(ledger.path, true);
  if (!file.ok()) return file.status();
  const absl::StatusOr<format::Header> header = ReadHeader(*file, ledger.path);
  if (!header.ok()) return header.status();
  if (std::memcmp(&header->identity, &ledger.header.identity, sizeof header->identity) != 0)
    return absl::AbortedError(fmt::format("{}: another ledger has taken its place", ledger.path));
  return Attach(*file, ledger.path, Encode(symbols), ledger.header.status.blocks.Get(),
                settings.Number(Setting::kMaxSize).value_or(0));
}

void SymbolEmbedder::Hold(const ModuleIdentity& identity, const FoundFiles& files) {
  if (held_.contains(identity) || held_.size() >= kMaxHeld) return;
  // Descriptors, and not mappings, since a file may be cut short in the meantime.
  for (const ElfFile* file :
       {files.binary.get(), files.debug.get(), files.supplement.get(), files.package.get()}) {
    if (file != nullptr) held_.emplace(identity, File(fcntl(file->file().fd(), F_DUPFD_CLOEXEC, 3)));
  }
}

void SymbolEmbedder::HoldProgram(const std::string& path) {
  std::error_code error;
  const std::unique_ptr<ElfFile> file = ElfFile::Open(std::filesystem::canonical(path, error));
  if (file != nullptr) Hold(IdentityOf(*file), FindFiles(IdentityOf(*file), paths_));
}

void SymbolEmbedder::Lend(Symbolizer& symbolizer) const {
  for (const auto& [identity, file] : held_)
    symbolizer.Find(identity).AlsoAt({"", {fmt::format("/proc/self/fd/{}", file.fd())}});
}

void SymbolEmbedder::Visit(const std::string& path) {
  const absl::StatusOr<File> file = File::Open(path);
  if (!file.ok()) return;
  const absl::StatusOr<Ledger> ledger = ReadStacks(*file, path);
  if (!ledger.ok()) return;
  Symbolizer symbolizer(paths_);
  Lend(symbolizer);
  symbolizer.Learn(*ledger);
  // What fails now is tried again, and reported, at the end of the run.
  EmbedSymbols(*ledger, symbolizer, settings_).IgnoreError();
  if (ledger->state != State::kRunning) return void(finished_.insert(path));
  ledger->modules.ForEach([&](uint32_t, const format::Module& module) {
    const ModuleIdentity identity = IdentityOf(*ledger, module);
    Hold(identity, symbolizer.Find(identity).opened_files());
  });
}

void SymbolEmbedder::Start(std::function<std::vector<std::string>()> list_ledgers) {
  const auto keep = [this, list_ledgers = std::move(list_ledgers)] {
    const auto stops_within = [&](nanoseconds pause) {
      std::unique_lock lock(mutex_);
      return wake_.wait_for(lock, pause, [&] { return stopping_; });
    };
    nanoseconds work{};
    for (nanoseconds pause = kFirstPause; !stops_within(std::max(pause, work * kRestPerWork));
         pause = std::min(2 * pause, kUsualPause)) {
      const nanoseconds start = ThreadTime();
      for (const std::string& path : list_ledgers()) {
        if (!finished_.contains(path) && !stops_within({})) Visit(path);
      }
      work = ThreadTime() - start;
    }
  };
  try {
    thread_ = std::thread(keep);
  } catch (const std::system_error&) {
    // Without a thread, symbols are saved at the end only.
    return;
  }
}

void SymbolEmbedder::Stop() {
  if (!thread_.joinable()) return;
  std::unique_lock lock(mutex_);
  stopping_ = true;
  lock.unlock();
  wake_.notify_one();
  thread_.join();
}

}  // namespace cudaledger::analyzer
