// Measures what opening a context costs.
#pragma once

#include <cstdint>
#include <optional>

#include "format/records.h"
#include "preload/base/private_memory.h"
#include "preload/cuda/nvml.h"

namespace cudaledger::preload {

struct Costs {
  format::Context record{};
  uint64_t mapped_bytes = 0;  // The part of its host cost that the kernel counts as files.
};

// Make one just before the call that opens the context.
class ContextCost : NonCopyable {
 public:
  explicit ContextCost(int device);
  ~ContextCost();

  // Sets the costs that could be measured.
  void Finish(Costs& costs) const;

 private:
  struct Reading {
    std::optional<uint64_t> process;  // This process's memory on the device, if NVML lists it.
    std::optional<uint64_t> device;   // Every process's.
    uint64_t resident = 0;
    uint64_t resident_files = 0;
  };
  struct Lists {
    NvmlProcesses before;
    NvmlProcesses after;
  };

  Reading Read(NvmlProcesses& processes) const;
  // Tells the history how NVML lists this process.
  void NoteListing(bool under_own_id) const;

  int device_;
  bool alone_;
  uint32_t ticket_;
  Scratch<Lists> lists_;
  Reading before_;
};

}  // namespace cudaledger::preload
