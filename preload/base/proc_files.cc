// Reads /proc without the C library's buffered files, which would allocate.
#include "preload/base/proc_files.h"

#include <fcntl.h>

#include <cstdlib>

#include "preload/base/private_memory.h"
#include "preload/base/scoped_guards.h"

namespace cudaledger::preload {
namespace {

size_t Fill(int fd, std::span<char> buffer, size_t used) {
  while (used < buffer.size()) {
    const ssize_t got = read(fd, buffer.data() + used, buffer.size() - used);
    if (got <= 0) break;
    used += static_cast<size_t>(got);
  }
  return used;
}

Mapping Parse(std::string_view line) {
  char* rest = nullptr;
  const uintptr_t start = std::strtoull(line.data(), &rest, 16);
  const uintptr_t end = std::strtoull(rest + 1, &rest, 16);
  return {start, end, rest[1] == 'r', rest[2] == 'w', rest[4] == 's', After(line, line.find_first_of("/["))};
}

}  // namespace

std::string_view ReadFile(const char* path, std::span<char> buffer) {
  const UniqueFd file(open(path, O_RDONLY | O_CLOEXEC));
  return {buffer.data(), file ? Fill(file.get(), buffer, 0) : 0};
}

bool VisitMappings(std::span<char> buffer, bool (*visit)(const Mapping&, void*), void* context) {
  const UniqueFd maps(UniqueFd::OpenAtHighNumber("/proc/self/maps", O_RDONLY | O_CLOEXEC));
  if (!maps) return false;
  for (std::string_view unread;;) {
    if (!unread.empty()) std::memmove(buffer.data(), unread.data(), unread.size());
    const size_t size = Fill(maps.get(), buffer, unread.size());
    if (size == unread.size()) return unread.empty();
    unread = {buffer.data(), size};
    for (size_t end; (end = unread.find('\n')) != std::string_view::npos; unread.remove_prefix(end + 1)) {
      if (visit(Parse(First(unread, end)), context)) return true;
    }
  }
}

bool PathOfMapping(uintptr_t address, Path& path, bool* deleted) {
  const Scratch<ByteBuffer<2 * PATH_MAX>> buffer;
  bool found = false;
  const auto take_path = [&](const Mapping& mapping) {
    if (address < mapping.start || address >= mapping.end) return false;
    std::string_view name = After(mapping.name, mapping.name.find('/'));
    constexpr std::string_view kDeleted = " (deleted)";
    if (deleted != nullptr) *deleted = name.ends_with(kDeleted);
    if (name.ends_with(kDeleted)) name.remove_suffix(kDeleted.size());
    // The kernel writes a newline in a name as \012.
    path.Truncate(0);
    for (size_t at; (at = name.find("\\012")) != std::string_view::npos; name.remove_prefix(at + 4)) {
      path.Append(First(name, at)).Append("\n");
    }
    found = !path.Append(name).empty();
    return true;
  };
  return buffer && ForEachMapping(buffer->bytes, take_path) && found;
}

std::optional<uint64_t> NumberAfter(std::string_view text, std::string_view key) {
  const size_t at = text.find(key);
  if (text.empty() || at == text.npos) return std::nullopt;
  const char* start = text.data() + at + key.size();
  char* end = nullptr;
  const uint64_t number = std::strtoull(start, &end, 10);
  return end == start ? std::nullopt : std::optional(number);
}

uint64_t ResidentBytes() {
  char buffer[128] = {};
  const std::string_view pages = ReadFile("/proc/self/statm", {buffer, sizeof buffer - 1});
  return std::strtoull(After(pages, pages.find(' ')).data(), nullptr, 10) *
         static_cast<uint64_t>(getpagesize());
}

uint64_t ResidentFileBytes() {
  const Scratch<ByteBuffer<8192>> buffer;
  if (!buffer) return 0;
  const std::string_view status = ReadFile("/proc/self/status", {buffer->bytes, sizeof buffer->bytes - 1});
  return NumberAfter(status, "\nRssFile:").value_or(0) * 1024;
}

}  // namespace cudaledger::preload
