// A running process that is to be attached to: whether that can be done, and what it has loaded.
#pragma once

#include <sys/types.h>

#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "analyzer/os/file.h"

struct Dwfl;
struct Dwfl_Module;

namespace cudaledger::analyzer {

// Not OK if the process cannot be attached to, with the remedy. It leaves the process untouched.
absl::Status CheckAttachable(pid_t pid, const std::string& preload);

class Target {
 public:
  static absl::StatusOr<Target> Open(pid_t pid);

  pid_t pid() const { return pid_; }
  bool Read(uint64_t address, void* data, size_t size) const {
    return memory_.ReadAt(address, data, size) == size;
  }
  // Also into code.
  bool Write(uint64_t address, const void* data, size_t size) const;

  // In the C library. 0 if it has none of that name.
  uint64_t FunctionAt(std::string_view name) const;
  // Unused bytes in the last page of some code that stays loaded, or 0.
  uint64_t RoomForCode(size_t size) const;
  // A page that is far from all that is mapped, or 0.
  uint64_t FreeAddress() const;
  bool HasRoomOnStack(uint64_t stack_pointer, size_t size) const;

  // Whether a thread that ptrace has stopped can hold no lock of the allocator or the loader.
  bool IsAtSafePoint(pid_t thread, bool is_waiting) const;

 private:
  struct Area {
    uint64_t start, end;
    bool executable, is_first_stack;
  };
  enum Code : uint8_t { kOther, kCLibrary, kLoaderOrAllocator, kUnknown };
  Code CodeAt(uint64_t address) const;

  pid_t pid_ = 0;
  File memory_{-1};
  std::shared_ptr<Dwfl> modules_;
  std::vector<Area> areas_;
  std::vector<Dwfl_Module*> locking_code_;  // The loader, and any allocator but the C library's.
  std::vector<Dwfl_Module*> lasting_code_;  // The loader and the program.
  bool program_has_allocator_ = false;
};

}  // namespace cudaledger::analyzer
