// The catalog's libraries and their result codes.
#pragma once

#include <cstdint>

#include "catalog/file_names.h"

namespace cudaledger {

struct Library {
  enum Role : uint8_t {
    kDriver,
    kRuntime,
    // It keeps resources for itself until it is unloaded. One that hands resources to its callers through
    // calls that are not tracked, as TensorRT does, must not have this role.
    kOwning,
    kOutsideCuda,  // It takes GPU memory without CUDA's allocation calls.
  };

  constexpr bool KeepsResources() const { return role == kOwning || role == kDriver; }

  std::string_view title;
  Role role;
  std::string_view files;        // As IsAmong takes them.
  const char* prefix = nullptr;  // Each of its hooked calls begins with one of these and a capital letter.
  // Functions that take device memory for a handle, and so appear in stacks if it is linked statically.
  std::string_view static_symbols = {};
  // Calls with no hook whose resources are their caller's to release.
  std::string_view unhooked_creates = {};
};

inline constexpr Library kLibraries[] = {
#define LIBRARY(name, kind, names, ...) {.title = name, .role = Library::kind, .files = names, __VA_ARGS__},
#include "catalog/rows.inc"
};

// The title of the library that each file of the catalog describes.
constexpr std::string_view TitleOf(std::string_view catalog_file) {
#define LIBRARY(title, ...) \
  if (catalog_file == CATALOG_FILE) return title;
#include "catalog/rows.inc"
  return {};
}

constexpr const Library* FindLibrary(std::string_view file_name) {
  const std::string_view name = LibraryName(file_name);
  for (const Library& library : kLibraries) {
    if (IsAmong(name, library.files)) return &library;
  }
  return nullptr;
}

constexpr const Library* FindLibrary(std::string_view file_name, Library::Role role) {
  const Library* library = FindLibrary(file_name);
  return library != nullptr && library->role == role ? library : nullptr;
}

constexpr const Library* FindOwningLibrary(std::string_view file_name) {
  const Library* library = FindLibrary(file_name);
  return library != nullptr && library->KeepsResources() ? library : nullptr;
}

// A copy that a wheel's packaging has renamed is only a stub, and does not count.
constexpr bool IsDriverFile(std::string_view file_name) {
  static_assert(kLibraries[0].role == Library::kDriver);
  const std::string_view name = kLibraries[0].files;
  return file_name.starts_with(name) && file_name.find(".so") == name.size();
}

// Each library numbers its results in its own way. 0 is success in all of them.
struct ResultCode {
  enum Type : uint8_t { kFailure, kSuccess, kOutOfMemory, kShutDown };

  std::string_view catalog_file;
  int code;
  std::string_view meaning;  // Empty if the catalog lacks the code.
  Type type = kFailure;
};

inline constexpr ResultCode kResultCodes[] = {
#define RESULT(code, meaning, ...) {CATALOG_FILE, code, meaning, __VA_OPT__(ResultCode::__VA_ARGS__)},
#include "catalog/rows.inc"
};

constexpr ResultCode FindResult(std::string_view catalog_file, int code) {
  for (const ResultCode& result : kResultCodes) {
    if (result.code == code && result.catalog_file == catalog_file) return result;
  }
  return {catalog_file, code, "", code == 0 ? ResultCode::kSuccess : ResultCode::kFailure};
}

}  // namespace cudaledger
