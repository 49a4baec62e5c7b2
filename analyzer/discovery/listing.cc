// Reads only headers, so that a folder of many large ledgers lists quickly.
#include "analyzer/discovery/listing.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <filesystem>

#include "absl/container/flat_hash_set.h"
#include "analyzer/ledger/header.h"

namespace cudaledger::analyzer {
namespace {

constexpr int kDeepestFolder = 5;

absl::StatusOr<Listed> List(const std::string& path) {
  const absl::StatusOr<File> file = File::Open(path);
  if (!file.ok()) return file.status();
  const absl::StatusOr<format::Header> header = ReadHeader(*file, path);
  if (!header.ok()) return header.status();
  const State state = StateOf(*header, *file, IsInUse(*file));
  return Listed{path, header->identity, header->identity.start_unix_us + DurationOf(*header, *file, state),
                header->job_info.IsValid() ? header->job_info : format::JobInfo()};
}

// Links to folders are not followed, and a sub-folder that cannot be read may be anyone's.
std::error_code FindLedgers(const std::filesystem::path& folder, int levels,
                            std::vector<std::string>& paths) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::filesystem::path& path = entry->path();
    if (path.extension() == format::kExtension) {
      paths.push_back(path);
    } else if (std::error_code ignored; levels != 0 && !path.filename().native().starts_with('.') &&
                                        !entry->is_symlink(ignored) && entry->is_directory(ignored)) {
      FindLedgers(path, levels - 1, paths);
    }
  }
  return error;
}

// A sub-folder may hold a backup or a snapshot of a ledger that is in the folder itself.
void DropCopies(const std::filesystem::path& folder, std::vector<Listed>& ledgers) {
  const auto is_on_top = [&](const Listed& listed) {
    return folder / std::filesystem::path(listed.path).filename() == listed.path;
  };
  const auto process = [](const Listed& listed) {
    return std::pair(listed.identity.pid, listed.identity.start_unix_us);
  };
  absl::flat_hash_set<std::pair<uint32_t, uint64_t>> on_top;
  for (const Listed& listed : ledgers) {
    if (is_on_top(listed)) on_top.insert(process(listed));
  }
  std::erase_if(ledgers,
                [&](const Listed& listed) { return !is_on_top(listed) && on_top.contains(process(listed)); });
}

absl::StatusOr<Listing> ListLevels(const std::string& folder, int levels, std::string_view part) {
  std::vector<std::string> paths;
  if (const std::error_code error = FindLedgers(folder, levels, paths))
    return absl::UnavailableError(fmt::format("{}: {}", folder, error.message()));
  std::erase_if(paths, [&](const std::string& path) {
    return path.find(part, path.rfind('/') + 1) == std::string::npos;
  });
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
  if (levels != 0) DropCopies(folder, listing.ledgers);
  std::ranges::stable_sort(listing.ledgers, {},
                           [](const Listed& listed) { return listed.identity.start_unix_us; });
  return listing;
}

}  // namespace

absl::StatusOr<Listing> ListFolder(const std::string& folder) { return ListLevels(folder, 0, ""); }

std::vector<Listed> ListBeside(const std::string& ledger) {
  const std::filesystem::path path = ledger;
  // Of PROGRAM.HOST.PID.ledger.
  const std::string host = path.stem().stem().extension().string() + ".";
  return ListLevels(path.parent_path(), 0, host).value_or(Listing()).ledgers;
}

absl::StatusOr<Listing> ListTree(const std::string& folder) { return ListLevels(folder, kDeepestFolder, ""); }

FileOwner CallingUser() { return FileOwner::Find(std::getenv("SUDO_UID"), std::getenv("SUDO_GID")); }

std::vector<std::string> PrivateFolders() {
  std::vector<std::string> folders;
  for (const char* prefix : kPrivateFolders)
    folders.push_back(fmt::format("{}{}", prefix, CallingUser().user));
  return folders;
}

}  // namespace cudaledger::analyzer
