// Searches .eh_frame_hdr, and reads just enough of a frame description to tell instructions from operands.
#include "preload/unwind/frame_index.h"

#include <algorithm>
#include <cstring>

namespace cudaledger::preload {
namespace {

struct Header {
  static constexpr uint32_t kEncodings = 0x3B031B01;
  uint32_t encodings;
  int32_t eh_frame;
  uint32_t entries;
};

constexpr uint8_t kNegateReturnAddressState = 0x2D;
// A description's length, its link to the common entry, and its function's address and size.
constexpr size_t kDescriptionHeadBytes = 16;

// A digit is that many bytes, 'n' a LEB128 number, and 'b' a block that starts with its length.
const char* OperandsOf(uint8_t opcode) {
  static constexpr const char* kOperands[] = {"",   "4", "1", "2", "4",  "nn", "n",  "n", "n",  "nn", "",  "",
                                              "nn", "n", "n", "b", "nb", "nn", "nn", "n", "nn", "nn", "nb"};
  // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.UndefReturn): it does not look into std::size.
  if (opcode < std::size(kOperands)) return kOperands[opcode];
  if (opcode == 0x2F) return "nn";
  return opcode >> 6 == 2 || opcode == 0x2E ? "n" : "";
}

void SkipOperands(const char* operands, const uint8_t*& at, const uint8_t* end) {
  for (; *operands != '\0' && at < end; ++operands) {
    size_t skip = 0;
    if (*operands == 'n' || *operands == 'b') {
      for (int shift = 0; at < end && shift < 64; shift += 7) {
        if (*operands == 'b') skip |= size_t{*at & 0x7FU} << shift;
        if (*at++ < 0x80) break;
      }
    } else {
      skip = *operands - '0';
    }
    at += std::min<size_t>(skip, end - at);
  }
}

}  // namespace

FrameIndex::FrameIndex(const LoadedObject& object) {
  const auto* segment = object.FindHeader(PT_GNU_EH_FRAME);
  if (segment == nullptr || segment->p_memsz < sizeof(Header)) return;
  start_ = object.bias + segment->p_vaddr;
  const auto* header = reinterpret_cast<const Header*>(start_);
  if (header->encodings != Header::kEncodings) return;
  if (header->entries > (segment->p_memsz - sizeof *header) / sizeof(Entry)) return;
  entries_ = {reinterpret_cast<const Entry*>(header + 1), header->entries};
}

const FrameIndex::Entry* FrameIndex::Find(uintptr_t address) const {
  const auto after =
      std::ranges::upper_bound(entries_, static_cast<intptr_t>(address - start_), {}, &Entry::function);
  return after == entries_.begin() ? nullptr : &after[-1];
}

bool FrameIndex::FunctionStartsAt(uintptr_t address) const {
  const Entry* entry = Find(address);
  return entry != nullptr && start_ + entry->function == address;
}

uintptr_t FrameIndex::WithoutSigning(uintptr_t pc, uintptr_t address, uintptr_t word) const {
  const Entry* entry = std::memchr(&word, kNegateReturnAddressState, sizeof word) ? Find(pc) : nullptr;
  if (entry == nullptr) return word;
  const auto* at = reinterpret_cast<const uint8_t*>(start_ + entry->description);
  uint32_t length = 0;
  std::memcpy(&length, at, sizeof length);
  if (length < kDescriptionHeadBytes || length == UINT32_MAX) return word;
  const uint8_t* const end = at + sizeof length + length;
  at += kDescriptionHeadBytes;
  SkipOperands("b", at, end);
  while (at < end) {
    const uintptr_t byte = reinterpret_cast<uintptr_t>(at) - address;
    if (*at == kNegateReturnAddressState && byte < sizeof word) word &= ~(uintptr_t{0xFF} << (8 * byte));
    const char* operands = OperandsOf(*at++);
    SkipOperands(operands, at, end);
  }
  return word;
}

}  // namespace cudaledger::preload
