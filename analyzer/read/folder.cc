// Reads only headers, so that a folder of many large ledgers lists quickly.
#include "analyzer/read/folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "absl/container/flat_hash_set.h"
#include "analyzer/read/header.h"

namespace cudaledger {
namespace {

absl::StatusOr<Listed> List(const std::string& path) {
  const absl::StatusOr<File> file = File::Open(path);
  if (!file.ok()) return file.status();
  const absl::StatusOr<format::Header> header = ReadHeader(*file, path);
  if (!header.ok()) return header.status();
  const State state = StateOf(*header, *file, IsInUse(*file));
  return Listed{path, header->identity, header->identity.start_unix_us + DurationOf(*header, *file, state)};
}

}  // namespace

absl::StatusOr<Listing> ListFolder(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().extension() == format::kExtension) paths.push_back(entry->path());
  }
  if (error) return absl::UnavailableError(fmt::format("{}: {}", folder, error.message()));
  std::ranges::sort(paths);

  Listing listing;
  for (const std::string& path : paths) {
    absl::StatusOr<Listed> listed = List(path);
    if (listed.ok()) {
      listing.ledgers.push_back(*std::move(listed));
    } else {
      listing.unreadable.push_back(listed.status());
    }
  }
  std::ranges::stable_sort(listing.ledgers, {},
                           [](const Listed& listed) { return listed.identity.start_unix_us; });
  return listing;
}

std::vector<Listed> NewestRun(const std::vector<Listed>& ledgers) {
  if (ledgers.empty()) return {};
  const Listed& newest = ledgers.back();
  const auto first_of_run = std::ranges::find_if(ledgers, [&](const Listed& other) {
    return &other == &newest ||
           (other.identity.run_id != 0 && other.identity.run_id == newest.identity.run_id);
  });
  // Overlaps are not followed further, or one long-lived service would join every run into one.
  const auto overlaps = [&](const Listed& other) {
    return other.end_unix_us >= first_of_run->identity.start_unix_us;
  };
  absl::flat_hash_set<uint64_t> runs;
  for (const Listed& other : ledgers) {
    if (overlaps(other) && other.identity.run_id != 0) runs.insert(other.identity.run_id);
  }
  std::vector<Listed> run;
  std::ranges::copy_if(ledgers, std::back_inserter(run), [&](const Listed& other) {
    return overlaps(other) || runs.contains(other.identity.run_id);
  });
  return run;
}

Owner CallingUser() { return Owner::Find(std::getenv("SUDO_UID"), std::getenv("SUDO_GID")); }

std::vector<std::string> PrivateFolders() {
  std::vector<std::string> folders;
  for (const char* prefix : kPrivateFolders)
    folders.push_back(fmt::format("{}{}", prefix, CallingUser().user));
  return folders;
}

}  // namespace cudaledger
