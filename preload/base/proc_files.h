// What the preload reads from /proc. Callers hold a ScopedBlockSignals.
#pragma once

#include <dirent.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "preload/base/text.h"

namespace cudaledger::preload {

// As much of the file as fits; empty if it cannot be read.
std::string_view ReadFile(const char* path, std::span<char> buffer);

// A line of /proc/self/maps.
struct Mapping {
  uintptr_t start;
  uintptr_t end;
  bool readable;
  bool writable;
  bool shared;
  std::string_view name;  // Empty for anonymous memory.
};

// Calls `visit(mapping, context)` in the order of addresses, until it returns true. False if there is no
// list.
bool VisitMappings(std::span<char> buffer, bool (*visit)(const Mapping&, void*), void* context);
template <class Visitor>
bool ForEachMapping(std::span<char> buffer, Visitor visit) {
  return VisitMappings(
      buffer,
      [](const Mapping& mapping, void* context) { return (*static_cast<Visitor*>(context))(mapping); },
      &visit);
}

// The present path of the file mapped at `address`, however it or the working directory has moved.
bool PathOfMapping(uintptr_t address, Path& path, bool* deleted = nullptr);

// The number after `key`, in a text that is followed by a zero byte.
std::optional<uint64_t> NumberAfter(std::string_view text, std::string_view key = "");

uint64_t ResidentBytes();
// The part of them that the kernel counts as files.
uint64_t ResidentFileBytes();

// Calls `visit(name)` for the rest of an open folder's entries, but for "." and "..".
// `buffer` is aligned for a dirent64. False if the folder cannot be read.
template <class Visitor>
bool ForEachEntry(int folder, std::span<char> buffer, Visitor visit) {
  for (;;) {
    const long size = syscall(SYS_getdents64, folder, buffer.data(), buffer.size());
    if (size <= 0) return size == 0;
    for (long at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer.data() + at);
      if (const std::string_view name = entry->d_name; name != "." && name != "..") visit(entry->d_name);
      at += entry->d_reclen;
    }
  }
}

}  // namespace cudaledger::preload
