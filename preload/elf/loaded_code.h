// The addresses of all loaded code at one moment.
#pragma once

#include "preload/base/private_memory.h"
#include "preload/elf/object_list.h"

namespace cudaledger::preload {

class LoadedCode : NonCopyable {
 public:
  LoadedCode() {
    ForEachObject([&](const LoadedObject& object) {
      for (const auto& segment : object.headers) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
          whole_ &= ranges_.Push({object.bias + segment.p_vaddr, segment.p_memsz});
      }
      return false;
    });
    std::ranges::sort(ranges_, {}, &AddressRange::start);
  }
  ~LoadedCode() { ranges_.Free(); }

  // Zeroes the addresses that are no longer code, since another library may be loaded there.
  void ForgetUnloaded(std::span<uintptr_t> addresses) const {
    for (uintptr_t& address : whole_ ? addresses : addresses.first(0)) {
      const AddressRange* next = std::ranges::upper_bound(ranges_, address, {}, &AddressRange::start);
      if (next == ranges_.begin() || !next[-1].Contains(address)) address = 0;
    }
  }

 private:
  PrivateVector<AddressRange> ranges_;
  bool whole_ = true;
};

}  // namespace cudaledger::preload
