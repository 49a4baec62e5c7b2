// Checks a source file's name and age, and cuts its lines to a length that can be shown.
#include "analyzer/symbols/source_cache.h"

#include <algorithm>

#include "absl/strings/str_split.h"
#include "analyzer/os/file.h"

namespace cudaledger::analyzer {
namespace {

constexpr std::string_view kSourceEndings[] = {".c",   ".cc",  ".cpp", ".cxx", ".cu",  ".cuh", ".h",  ".hh",
                                               ".hpp", ".hxx", ".inl", ".py",  ".pyx", ".rs",  ".go", ".f90"};
constexpr size_t kMaxSource = 4 << 20;
constexpr size_t kMaxSourceLine = 200;
constexpr int kLinesAround = 2;

uint64_t ChangedAt(const struct stat& file) {
  return static_cast<uint64_t>(file.st_mtim.tv_sec) * 1'000'000 +
         static_cast<uint64_t>(file.st_mtim.tv_nsec) / 1000;
}

}  // namespace

const SourceCache::SourceFile& SourceCache::Load(const std::string& path) {
  const auto [entry, fresh] = files_.try_emplace(path);
  const auto is_ending = [&](std::string_view ending) { return path.ends_with(ending); };
  if (!fresh || !path.starts_with('/') || std::ranges::none_of(kSourceEndings, is_ending))
    return entry->second;
  const absl::StatusOr<File> file = File::Open(path);
  if (!file.ok()) return entry->second;
  std::string text(std::min(static_cast<size_t>(file->Stat().st_size), kMaxSource), '\0');
  text.resize(file->ReadAt(0, text.data(), text.size()));
  entry->second = {ChangedAt(file->Stat()), absl::StrSplit(text, '\n')};
  for (std::string& line : entry->second.lines) {
    line.resize(std::min(line.size(), kMaxSourceLine));
    std::erase(line, '\r');
    std::ranges::replace(line, '\t', ' ');
  }
  return entry->second;
}

const std::vector<std::string>& SourceCache::LinesOf(const Frame& frame, uint64_t run_unix_us) {
  const SourceFile& file = Load(frame.file);
  if (struct stat binary; stat(frame.module->path.c_str(), &binary) == 0)
    run_unix_us = std::min(run_unix_us, ChangedAt(binary));
  return (file.changed_unix_us > run_unix_us ? Load("") : file).lines;
}

std::optional<Excerpt> SourceCache::Around(const Frame& frame, uint64_t run_unix_us) {
  const std::vector<std::string>& lines = LinesOf(frame, run_unix_us);
  if (frame.line <= 0 || frame.line > std::ssize(lines)) return std::nullopt;
  const int first = std::max(frame.line - kLinesAround, 1);
  const ptrdiff_t end = std::min<ptrdiff_t>(frame.line + kLinesAround, std::ssize(lines));
  return Excerpt{first, {lines.begin() + first - 1, lines.begin() + end}};
}

const LineHashes* SourceCache::HashesOf(const Frame& frame) {
  if (frame.line == 0) return nullptr;
  const auto [file, fresh] = hashes_[frame.module].try_emplace(frame.file);
  std::optional<LineHashes>& hashes = file->second;
  if (fresh) {
    if (const auto& lines = LinesOf(frame, run_unix_us_); !lines.empty()) hashes.emplace(lines);
  }
  return hashes ? &*hashes : nullptr;
}

uint64_t SourceCache::HashOf(const Frame& frame) {
  const LineHashes* hashes = HashesOf(frame);
  return hashes == nullptr ? 0 : hashes->At(frame.line);
}

}  // namespace cudaledger::analyzer
