// What the preload reads from /proc. Callers hold an Undisturbed.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "preload/guest/text.h"

namespace cudaledger {

// As much of the file as fits; empty if it cannot be read.
std::string_view ReadFile(const char* path, std::span<char> buffer);

// The present path of the file mapped at `address`, however it or the working directory has moved.
bool PathOfMapping(uintptr_t address, Path& path, bool* deleted = nullptr);

uint64_t ResidentBytes();

}  // namespace cudaledger
