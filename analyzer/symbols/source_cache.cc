// Reads each source file once.
#include "analyzer/symbols/source_cache.h"

#include <algorithm>

#include "absl/strings/str_split.h"
#include "analyzer/os/file.h"

namespace cudaledger::analyzer {
namespace {

constexpr std::string_view kSourceEndings[] = {".c",   ".cc",  ".cpp", ".cxx", ".cu",  ".cuh", ".h",  ".hh",
                                               ".hpp", ".hxx", ".inl", ".py",  ".pyx", ".rs",  ".go", ".f90"};
constexpr size_t kLargestSource = 4 << 20;
constexpr size_t kLongestSourceLine = 200;
constexpr int kLinesAround = 2;

uint64_t ChangedAt(const struct stat& file) {
  return static_cast<uint64_t>(file.st_mtim.tv_sec) * 1'000'000 +
         static_cast<uint64_t>(file.st_mtim.tv_nsec) / 1000;
}

}  // namespace

const SourceLines::SourceFile& SourceLines::Load(const std::string& path) {
  const auto [entry, fresh] = files_.try_emplace(path);
  const auto is_ending = [&](std::string_view ending) { return path.ends_with(ending); };
  if (!fresh || !path.starts_with('/') || std::ranges::none_of(kSourceEndings, is_ending))
    return entry->second;
  const absl::StatusOr<File> file = File::Open(path);
  if (!file.ok()) return entry->second;
  std::string text(std::min(static_cast<size_t>(file->Stat().st_size), kLargestSource), '\0');
  text.resize(file->ReadAt(0, text.data(), text.size()));
  return entry->second = {ChangedAt(file->Stat()), absl::StrSplit(text, '\n')};
}

std::optional<Excerpt> SourceLines::Around(const Frame& frame, uint64_t run_unix_us) {
  const SourceFile& file = Load(frame.file);
  if (frame.line <= 0 || static_cast<size_t>(frame.line) > file.lines.size()) return std::nullopt;
  struct stat binary {};
  const bool built = stat(frame.binary->path().c_str(), &binary) == 0;
  if (file.changed_unix_us > (built ? std::min(run_unix_us, ChangedAt(binary)) : run_unix_us))
    return std::nullopt;
  Excerpt excerpt{std::max(frame.line - kLinesAround, 1), {}};
  const size_t end = std::min(static_cast<size_t>(frame.line) + kLinesAround, file.lines.size());
  for (auto line = static_cast<size_t>(excerpt.first_line) - 1; line < end; ++line) {
    std::string& text = excerpt.lines.emplace_back(file.lines[line].substr(0, kLongestSourceLine));
    std::erase(text, '\r');
    std::ranges::replace(text, '\t', ' ');
  }
  return excerpt;
}

}  // namespace cudaledger::analyzer
