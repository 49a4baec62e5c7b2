// Interns strings and metadata.
#include "preload/ledger/strings.h"

namespace cudaledger::preload {

format::StringId Strings::Intern(std::string_view text) {
  text = First(text, format::kMaxStringSize);
  if (text.empty()) return {};
  const Key key{format::MixText(0, text)};
  const LockGuard locked(lock_);
  if (!locked) return {};
  if (const format::StringId* known = by_hash_.Find(key); known != nullptr && (*this)[*known] == text)
    return *known;

  const size_t size = format::StringSize(text.size());
  const format::StringId id{strings_.TakeRun(static_cast<uint32_t>(size / sizeof(format::StringHeader)))};
  if (id == 0) return {};
  format::StringHeader* header = &strings_[id];
  // A reader steps over an unfinished string by its length, so that must be there before its bytes.
  __atomic_store_n(&header->length, static_cast<uint32_t>(text.size()), __ATOMIC_RELAXED);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  std::memcpy(header + 1, text.data(), text.size());
  __atomic_store_n(&header->checksum, format::ChecksumOf(header, size), __ATOMIC_RELEASE);
  by_hash_.Set(key, id);
  return id;
}

std::string_view Strings::operator[](format::StringId id) const {
  if (id == 0) return {};
  const format::StringHeader* header = &strings_[id];
  return {reinterpret_cast<const char*>(header + 1), header->length};
}

void Strings::AddMetadata(std::string_view key, std::string_view value) {
  const format::Metadata entry{0, Intern(key), Intern(value), 0};
  if (entry.key == 0) return;
  const LockGuard locked(lock_);
  if (!locked) return;
  bool* known = known_metadata_.Insert({entry.value, entry.key});
  if (known != nullptr && !*known) *known = metadata_.Add(entry) != 0;
}

}  // namespace cudaledger::preload
