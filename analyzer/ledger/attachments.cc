// Compresses and checksums attachments, and finds room for them.
#include "analyzer/ledger/attachments.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>
#include <zlib.h>

#include "analyzer/ledger/header.h"

namespace cudaledger::analyzer {
namespace {

using format::kBlockSize;

constexpr uint64_t kStartInHeader = 10 * 1024;
static_assert(format::PrintedFindings::kOffset + sizeof(format::PrintedFindings) <= kStartInHeader);
// Bounds the memory that a small file can ask for.
constexpr uint64_t kBestCompression = 32;

struct Envelope {
  static constexpr uint64_t kMagic = 0x64'65'68'63'61'74'74'61;  // "attached"
  uint64_t magic;
  uint32_t stored_size;  // Of the zlib stream that follows, which has its own checksum, and of any padding.
  uint32_t size;
};

constexpr uint64_t WholeBlocks(uint64_t bytes) { return (bytes + kBlockSize - 1) / kBlockSize * kBlockSize; }

std::string Pack(std::string_view content) {
  uLongf stored = compressBound(content.size());
  std::string bytes(sizeof(Envelope) + stored, '\0');
  compress(reinterpret_cast<Bytef*>(&bytes[sizeof(Envelope)]), &stored,
           reinterpret_cast<const Bytef*>(content.data()), content.size());
  stored = std::max<uLongf>(stored, content.size() / kBestCompression + 1);
  bytes.resize(sizeof(Envelope) + stored);
  const Envelope envelope{Envelope::kMagic, static_cast<uint32_t>(stored),
                          static_cast<uint32_t>(content.size())};
  std::memcpy(bytes.data(), &envelope, sizeof envelope);
  return bytes;
}

// Returns the end of the attachment at `offset`, if a whole one lies between there and `limit`.
std::optional<uint64_t> Unpack(const File& file, uint64_t offset, uint64_t limit, uint64_t& budget,
                               std::vector<std::string>& contents) {
  Envelope envelope{};
  file.ReadAt(offset, &envelope, sizeof envelope);
  const uint64_t end = offset + sizeof envelope + envelope.stored_size;
  if (envelope.magic != Envelope::kMagic || end > limit || envelope.stored_size > budget ||
      envelope.size > envelope.stored_size * kBestCompression) {
    return std::nullopt;
  }
  budget -= envelope.stored_size;
  std::string stored(envelope.stored_size, '\0');
  file.ReadAt(offset + sizeof envelope, stored.data(), stored.size());
  std::string content(envelope.size, '\0');
  uLongf size = content.size();
  if (uncompress(reinterpret_cast<Bytef*>(content.data()), &size,
                 reinterpret_cast<const Bytef*>(stored.data()), stored.size()) != Z_OK ||
      size != content.size()) {
    return std::nullopt;
  }
  contents.push_back(std::move(content));
  return end;
}

bool Wrote(ssize_t written, std::string_view bytes) {
  if (written >= 0) errno = ENOSPC;
  return written == static_cast<ssize_t>(bytes.size());
}

// The process may be extending the file. An append cannot land in what it has already taken, and it clears
// each block before using it, so at worst the attachment is lost.
bool Append(const File& file, std::string_view bytes) {
  const int flags = fcntl(file.fd(), F_GETFL);
  const bool appended = fcntl(file.fd(), F_SETFL, flags | O_APPEND) == 0 &&
                        Wrote(write(file.fd(), bytes.data(), bytes.size()), bytes);
  fcntl(file.fd(), F_SETFL, flags);
  return appended;
}

}  // namespace

Attachments ReadAttachments(const File& file, uint64_t blocks) {
  const auto size = static_cast<uint64_t>(file.Stat().st_size);
  // Only attachments that were left unfinished overlap others.
  uint64_t budget = 2 * size;
  Attachments found{{}, kStartInHeader, std::min(blocks, size / kBlockSize + 1) * kBlockSize};
  while (const auto end = Unpack(file, found.end_in_header, kBlockSize, budget, found.contents))
    found.end_in_header = *end;
  for (uint64_t offset = found.end_in_tail; offset < size;) {
    const auto end = Unpack(file, offset, size, budget, found.contents);
    offset = end ? found.end_in_tail = WholeBlocks(*end) : offset + kBlockSize;
  }
  return found;
}

absl::Status Attach(const File& file, const std::string& path, std::string_view content, uint64_t blocks_seen,
                    uint64_t size_limit) {
  const bool in_use = IsInUse(file);
  const absl::StatusOr<format::Header> header = ReadHeader(file, path);
  if (!header.ok()) return header.status();
  const uint64_t blocks = header->status.blocks.Get();
  const struct stat before = file.Stat();
  const auto size = static_cast<uint64_t>(before.st_size);
  if (size / kBlockSize < blocks) return absl::DataLossError(fmt::format("{}: cut short", path));

  std::string bytes = Pack(content);
  const Attachments present = ReadAttachments(file, blocks);
  uint64_t offset = present.end_in_header;
  const bool in_header = offset + bytes.size() <= kBlockSize;
  if (!in_header) {
    bytes.resize(WholeBlocks(bytes.size()));
    offset = in_use ? size : present.end_in_tail;
    const uint64_t room = (blocks + 2 * (blocks - std::min(blocks, blocks_seen))) * kBlockSize;
    if (in_use) bytes.insert(0, std::max(room, WholeBlocks(size)) - size, '\0');
  }
  // Writing past ulimit -f raises a signal.
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  if (offset + bytes.size() > std::min<uint64_t>(std::max(size, size_limit), limit.rlim_cur))
    return absl::ResourceExhaustedError(fmt::format("{}: the ledger has reached its size limit", path));

  StampIfDied(file, *header, in_use);
  const bool written =
      in_use && !in_header
          ? Append(file, bytes)
          : Wrote(pwrite(file.fd(), bytes.data(), bytes.size(), static_cast<off_t>(offset)), bytes);
  absl::Status status = written ? absl::OkStatus() : FileError(path);
  // Cutting a file that is mapped could crash the process.
  if (in_use) return status;
  if (!written && ftruncate(file.fd(), before.st_size) != 0) return status;
  const timespec times[] = {{0, UTIME_OMIT}, before.st_mtim};
  futimens(file.fd(), times);
  return status;
}

void Attach(std::string& ledger, const std::vector<std::string>& contents) {
  size_t end_in_header = kStartInHeader;
  for (const std::string& content : contents) {
    const std::string bytes = Pack(content);
    if (end_in_header + bytes.size() <= kBlockSize) {
      ledger.replace(end_in_header, bytes.size(), bytes);
      end_in_header += bytes.size();
    } else {
      ledger += bytes;
      ledger.resize(WholeBlocks(ledger.size()));
    }
  }
}

}  // namespace cudaledger::analyzer
