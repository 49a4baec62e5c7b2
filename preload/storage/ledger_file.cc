// Preallocates and maps the ledger, so that no store into it can fault.
#include "preload/storage/ledger_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <ctime>

#include "preload/base/console.h"
#include "preload/base/proc_files.h"
#include "preload/base/scoped_guards.h"
#include "preload/storage/table.h"

namespace cudaledger::preload {
namespace {

// Extents are multiples of the largest page size.
constexpr size_t kExtentUnit = 64 * 1024;
constexpr size_t kFirstExtent = 4 * kExtentUnit;
// With room for the history of a few dozen sites, so that the file does not grow merely because time passes.
constexpr size_t kRoomyFirstExtent = 2 * kFirstExtent;

}  // namespace

int LedgerFile::Extend(int fd, size_t bytes) {
  void* start = nullptr;
  if (fd < 0) {
    start = MapPrivate(bytes);
    if (start == nullptr) return ENOMEM;
  } else {
    // Exceeding the limit would kill the program with SIGXFSZ.
    if (rlimit limit; getrlimit(RLIMIT_FSIZE, &limit) == 0 && size_ + bytes > limit.rlim_cur) return EFBIG;
    const auto offset = static_cast<off_t>(size_);
    if (const int error = posix_fallocate(fd, offset, static_cast<off_t>(bytes))) return error;
    start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
    if (start == MAP_FAILED) return errno;
  }
  // A child must neither write to its parent's ledger nor keep its lock alive.
  madvise(start, bytes, MADV_DONTFORK);
  if (!extents_.Push({static_cast<char*>(start), bytes})) {
    munmap(start, bytes);
    return ENOMEM;
  }
  size_ += bytes;
  if (fd >= 0) reinterpret_cast<format::Header*>(extents_[0].start)->file_size.Set(size_);
  return 0;
}

int LedgerFile::Start(int fd, const format::Identity& identity, uint64_t size_limit) {
  size_limit_ = size_limit;
  in_memory_ = fd < 0;
  struct stat file {};
  if (!in_memory_) {
    if (fstat(fd, &file) != 0) return errno;
    // The lock lasts as long as the mapping, so a reader can tell that the process is alive.
    if (flock(fd, LOCK_EX | LOCK_NB) != 0) return errno;
  }
  device_ = file.st_dev;
  inode_ = file.st_ino;
  if (size_limit < kRoomyFirstExtent || Extend(fd, kRoomyFirstExtent) != 0) {
    if (const int error = Extend(fd, kFirstExtent)) return error;
  }

  header_ = reinterpret_cast<format::Header*>(extents_[0].start);
  std::memcpy(header_->magic, format::kMagic, sizeof format::kMagic);
  header_->min_reader_version = format::kVersion;
  header_->min_reader_version_inverted = ~format::kVersion;
  format::Identity own = identity;
  own.inode = inode_;
  Publish(header_->identity, own);
  if (struct stat space; stat("/proc/self/ns/pid", &space) == 0) header_->pid_namespace.Set(space.st_ino);
  blocks_ = 1;
  status().blocks.Set(blocks_);
  return 0;
}

void LedgerFile::Abandon() {
  for (const Extent& extent : extents_) munmap(extent.start, extent.size);
  extents_.Free();
  size_ = 0;
}

bool LedgerFile::Locate(Path& path) {
  const LockGuard locked(path_lock_);
  if (!locked) return false;
  const auto is_there = [&] {
    struct stat file;
    return lstat(path_.c_str(), &file) == 0 && file.st_dev == device_ && file.st_ino == inode_;
  };
  const bool found =
      !in_memory_ &&
      (is_there() || (PathOfMapping(reinterpret_cast<uintptr_t>(header_), path_) && is_there()));
  path.Assign(path_.view());
  return found;
}

bool LedgerFile::Grow(Need need) {
  const uint64_t room = (size_limit_ - size_) / kExtentUnit * kExtentUnit;
  const size_t bytes = std::min(room, std::max(kFirstExtent, size_ / 16 / kExtentUnit * kExtentUnit));
  if (bytes == 0) {
    if (need == kRequired) NoteGap(format::TrackingGap::kSizeLimit);
    return false;
  }
  // Space may come back, but asking on every call would slow the program.
  if (time(nullptr) == failed_at_[need]) return false;

  const ScopedBlockSignals blocked;
  int error = 0;
  const uint32_t given_up = Lock::TimesGivenUp();
  const bool found = Locate(path_to_grow_);
  if (Lock::TimesGivenUp() != given_up) return false;
  if (found) {
    const UniqueFd file(UniqueFd::OpenAtHighNumber(path_to_grow_.c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC));
    struct stat opened;
    if (!file || fstat(file.get(), &opened) != 0) {
      error = errno;
    } else {
      error = opened.st_dev == device_ && opened.st_ino == inode_ ? Extend(file.get(), bytes) : ESTALE;
    }
  } else if (need == kOptional && !in_memory_) {
    // That would leave the file cut short.
    error = ENOENT;
  } else {
    // The file was deleted, or the process can no longer reach it. The exit summary needs no file. If
    // someone can still read it, they will find it shorter than its header says.
    in_memory_ = true;
    error = Extend(-1, bytes);
  }
  if (error == 0) return true;
  // A descriptor may be free again at the very next call, and finding that out costs little.
  if (error != EMFILE && error != ENFILE) failed_at_[need] = time(nullptr);
  if (need == kOptional) return false;
  growth_error_ = error;
  NoteGap(format::TrackingGap::kCannotGrow);
  return false;
}

char* LedgerFile::NewBlock(const char* table, uint32_t first, uint32_t record_size, uint32_t checksummed_size,
                           Need need) {
  const LockGuard locked(lock_);
  if (!locked) return nullptr;
  if (need == kOptional && optional_blocks_ >= size_limit_ / 4 / format::kBlockSize) return nullptr;
  if (blocks_ * format::kBlockSize == size_ && !Grow(need)) return nullptr;
  optional_blocks_ += need == kOptional ? 1 : 0;
  const Extent& last = extents_[extents_.size() - 1];
  char* block = last.start + last.size - (size_ - blocks_ * format::kBlockSize);
  // The analyzer may have appended symbols to the file where this extent now lies.
  std::memset(block, 0, format::kBlockSize);
  format::BlockHeader header{0, first, record_size, checksummed_size, {}};
  std::strncpy(header.table, table, sizeof header.table - 1);
  Publish(*reinterpret_cast<format::BlockHeader*>(block), header);
  status().blocks.Set(++blocks_);
  return block + sizeof header;
}

void LedgerFile::NoteGap(format::TrackingGap gap) {
  const uint32_t bit = 1U << static_cast<unsigned>(gap);
  if ((gaps() & bit) == 0 && (gaps_.fetch_or(bit) & bit) == 0) status().gaps.Add(bit);
}

// The mapping comes from a descriptor of its own, so it does not keep the file's lock alive.
void LedgerFile::MarkChildren() {
  if (children_marked_.exchange(true)) return;
  const ScopedBlockSignals blocked;
  const Scratch<Path> path;
  if (!path || !Locate(*path)) return;
  const UniqueFd file(open(path->c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
  if (file && mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE, file.get(), 0) != MAP_FAILED)
    header_->has_forked.Set(1);
}

bool LedgerFile::CopyTo(int fd) {
  const LockGuard locked(lock_);
  return locked && std::ranges::all_of(extents_, [&](const Extent& extent) {
           return WriteQuietly(fd, extent.start, extent.size);
         });
}

}  // namespace cudaledger::preload
