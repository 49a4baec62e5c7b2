// The sink of libcudaledger_heap.so under --holders.
#include "preload/heap_sampler/block_sink.h"

#include "preload/holders/heap/heap_record.h"
#include "preload/holders/triggers.h"

using cudaledger::preload::AddressRange;
using cudaledger::preload::Caller;
using cudaledger::preload::holders::heap_record;

constinit const cudaledger::preload::heap::BlockSink cudaledger_block_sink = {
    .begin = [](AddressRange allocator, const char* problem) { heap_record.Begin(allocator, problem); },
    .allocated =
        [](const Caller& caller, uintptr_t address, size_t size) {
          if (heap_record.has_begun()) heap_record.Add(caller, address, size);
        },
    .released = [](uintptr_t address) -> size_t {
      return heap_record.has_begun() ? heap_record.blocks.Remove(address).size : 0;
    },
    .resized =
        [](uintptr_t address, size_t size) {
          if (!heap_record.has_begun()) return;
          if (const auto block = heap_record.blocks.At(address); block && block.size < size)
            heap_record.blocks.Add(address, size, block.origin);
        },
    .begin_move = [] { heap_record.BeginMove(); },
    .end_move = [] { heap_record.EndMove(); },
    .mapped =
        [](uintptr_t return_address, AddressRange range, bool anonymous) {
          heap_record.AddMapping({range, return_address, anonymous});
        },
    .unmapped = [](AddressRange range) { heap_record.RemoveMappings(range); },
    .main_returned =
        [](const Caller& caller) {
          cudaledger::preload::holders::BeforeExit({caller, caller.stack_pointer});
        },
};
