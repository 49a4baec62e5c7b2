// Reads only headers, so that a folder of many large ledgers lists quickly.
#include "analyzer/discovery/listing.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <filesystem>
#include <map>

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
  KeepLatestCopies(listing.ledgers);
  return listing;
}

}  // namespace

ProcessKey::ProcessKey(const Listed& listed)
    : host(listed.identity.host, sizeof listed.identity.host),
      pid(listed.identity.pid),
      start_unix_us(listed.identity.start_unix_us),
      rank(listed.job_info.rank) {}

void KeepLatestCopies(std::vector<Listed>& ledgers) {
  // The one that is known to reach furthest, then the one highest in the tree, then the one written last.
  const auto worth = [](const Listed& listed) {
    std::error_code error;
    return std::tuple(listed.end_unix_us, -std::ranges::count(listed.path, '/'),
                      std::filesystem::last_write_time(listed.path, error));
  };
  std::map<ProcessKey, size_t> places;
  std::vector<Listed> kept;
  for (Listed& listed : ledgers) {
    const auto [place, is_first] = places.try_emplace(ProcessKey(listed), kept.size());
    if (is_first) {
      kept.push_back(std::move(listed));
    } else if (worth(listed) > worth(kept[place->second])) {
      kept[place->second] = std::move(listed);
    }
  }
  ledgers = std::move(kept);
  std::ranges::stable_sort(ledgers, {}, [](const Listed& listed) { return listed.identity.start_unix_us; });
}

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
