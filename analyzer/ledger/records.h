// One table of a ledger in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace cudaledger::analyzer {

// A table's records by number. Numbers come from the file, so any of them may be missing.
template <class Record, class Id = uint32_t>
struct Records {
  const Record* Find(uint64_t number) const {
    return number < slots.size() && slots[number].checksum != 0 ? &slots[number] : nullptr;
  }

  Id Add(Record record) {
    if (slots.empty()) slots.emplace_back();
    record.checksum = 1;
    slots.push_back(record);
    return static_cast<Id>(slots.size() - 1);
  }

  // Calls `visit(number, record)`.
  template <class Visitor>
  void ForEach(Visitor visit) const {
    for (size_t number = 1; number < slots.size(); ++number) {
      if (slots[number].checksum != 0) visit(static_cast<Id>(number), slots[number]);
    }
  }

  std::vector<Record> slots;
};

}  // namespace cudaledger::analyzer
