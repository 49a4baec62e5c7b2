// The file grows without moving a block, stays within its limits, and notes a gap when it cannot.
#include <sys/file.h>
#include <sys/resource.h>

#include <fstream>
#include <sstream>

#include "tests/unit/preload/ledger_file_fixture.h"

namespace cudaledger::preload {
namespace {

class LedgerFileTest : public WithLedgerFile {
 protected:
  char* NewBlock(LedgerFile::Need need = LedgerFile::kRequired) {
    return file_.NewBlock("test", 7, 16, 8, need);
  }

  // Returns how many blocks it got.
  uint64_t Fill(uint64_t bytes, LedgerFile::Need need = LedgerFile::kRequired) {
    uint64_t blocks = 0;
    while (blocks < bytes / format::kBlockSize && NewBlock(need) != nullptr) ++blocks;
    return blocks;
  }

  template <class T>
  T OnDisk(uint64_t offset) const {
    T value{};
    std::ifstream(path_)
        .seekg(static_cast<std::streamoff>(offset))
        .read(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
};

TEST_F(LedgerFileTest, WritesAHeaderAndStaysLockedWhileMapped) {
  Start();
  const auto header = OnDisk<format::Header>(0);
  EXPECT_STREQ(header.magic, format::kMagic);
  EXPECT_EQ(header.identity.pid, 42U);
  EXPECT_EQ(header.identity.checksum, format::ChecksumOf(&header.identity, sizeof header.identity));
  const UniqueFd reader(open(path_.c_str(), O_RDONLY));
  EXPECT_NE(flock(reader.get(), LOCK_SH | LOCK_NB), 0);
  file_.Abandon();
  EXPECT_EQ(flock(reader.get(), LOCK_SH | LOCK_NB), 0);
}

TEST_F(LedgerFileTest, ABlockStaysInPlaceAsTheFileGrows) {
  Start();
  char* first = NewBlock();
  const uint64_t more = Fill(4 * kMiB);
  *first = 'x';
  EXPECT_EQ(OnDisk<char>(format::kBlockSize + sizeof(format::BlockHeader)), 'x');
  EXPECT_EQ(OnDisk<format::Header>(0).status.blocks.Get(), more + 2);
  const auto last = OnDisk<format::BlockHeader>((more + 1) * format::kBlockSize);
  EXPECT_STREQ(last.table, "test");
  EXPECT_EQ(last.checksum, format::ChecksumOf(&last, sizeof last));
  EXPECT_EQ(file_.gaps(), 0U);
}

TEST_F(LedgerFileTest, TheSizeLimitIsAGap) {
  Start(kMiB);
  EXPECT_EQ(Fill(2 * kMiB), kMiB / format::kBlockSize - 1);
  EXPECT_EQ(NewBlock(), nullptr);
  EXPECT_EQ(std::filesystem::file_size(path_), kMiB);
  EXPECT_TRUE(HasGap(format::TrackingGap::kSizeLimit));
}

TEST_F(LedgerFileTest, OptionalBlocksGetAQuarterAndCauseNoGap) {
  Start(kMiB);
  EXPECT_EQ(Fill(kMiB, LedgerFile::kOptional), kMiB / 4 / format::kBlockSize);
  EXPECT_NE(NewBlock(), nullptr);
  EXPECT_EQ(file_.gaps(), 0U);
}

TEST_F(LedgerFileTest, ALimitOnFileSizesIsAGapAndNoSignal) {
  Start();
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit low{kMiB, limit.rlim_max};
  setrlimit(RLIMIT_FSIZE, &low);
  Fill(2 * kMiB);
  setrlimit(RLIMIT_FSIZE, &limit);
  EXPECT_EQ(file_.growth_error(), EFBIG);
  EXPECT_TRUE(HasGap(format::TrackingGap::kCannotGrow));
}

TEST_F(LedgerFileTest, FollowsTheFileWhenItIsRenamed) {
  Start();
  std::filesystem::rename(path_, path_ + " moved");
  path_ += " moved";
  Fill(2 * kMiB);
  EXPECT_GT(std::filesystem::file_size(path_), 2 * kMiB);
}

TEST_F(LedgerFileTest, GoesOnInMemoryWhenTheFileIsDeleted) {
  Start();
  std::filesystem::remove(path_);
  EXPECT_EQ(Fill(2 * kMiB), 2 * kMiB / format::kBlockSize);
  Path found;
  EXPECT_FALSE(file_.Locate(found));
  ASSERT_TRUE(file_.CopyTo(UniqueFd(creat(path_.c_str(), 0600)).get()));
  EXPECT_STREQ(OnDisk<format::BlockHeader>(2 * kMiB).table, "test");
}

}  // namespace
}  // namespace cudaledger::preload
