// The files that the sampler reads again and again, kept open where they do not disturb the program.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace cudaledger::preload {

// Opening a file for each sample would now and then take the number that the program is about to count on.
// So the sampler gets a descriptor table of its own. Where that is refused, it opens its files once, at
// high numbers, while the program's thread waits, and gives up any that the program closes or replaces.
//
// Only the kernel is called: sanitizers and other preloads know descriptors by number.
class ProcFdCache {
 public:
  enum Name : uint8_t {
    kStatus,
    kDescriptors,
    kMemoryInfo,
    kCgroupUse,
    kCgroupLimit,
    kCgroupDetails,
    kNames
  };

  // On the sampler's thread, before anything else.
  void LeaveProgramsTable();
  bool has_own_table() const { return has_own_table_; }

  void Keep(Name name, const char* path);
  // Ended by a zero byte; empty if it cannot be read.
  std::string_view Read(Name name, std::span<char> buffer);
  // The same for a file that is not kept. Unless the table is our own, only while the program's thread waits.
  static std::string_view ReadOnce(const char* path, std::span<char> buffer);

  // The program's open descriptors.
  std::optional<uint64_t> CountDescriptors(std::span<char> buffer);

  void CloseIfInProgramsTable();

 private:
  struct File {
    std::atomic<int> fd{-1};
    dev_t device = 0;
    ino_t inode = 0;
  };

  // The descriptor, or -1 if it is no longer ours.
  int Check(File& file) const;

  bool has_own_table_ = false;
  File files_[kNames];
};

}  // namespace cudaledger::preload
