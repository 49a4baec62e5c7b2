// The lock excludes, and a waiter gives up on it instead of hanging or taking it over.
#include "preload/base/lock.h"

#include <gtest/gtest.h>

#include <thread>
#include <vector>

namespace cudaledger::preload {
namespace {

class LockTest : public testing::Test {
 protected:
  LockTest() {
    reasons.clear();
    Lock::OnGivingUp([](bool interrupted) { reasons.push_back(interrupted); });
  }
  ~LockTest() override { Lock::OnGivingUp(nullptr); }

  bool AnotherThreadGetsIt() {
    bool got = false;
    std::thread([&] { got = static_cast<bool>(LockGuard(lock_)); }).join();
    return got;
  }

  // For each time that a thread gave up: whether the holder was known to be interrupted.
  static inline std::vector<bool> reasons;
  Lock lock_;
};

TEST_F(LockTest, LetsOneThreadInAtATime) {
  constexpr int kRounds = 20'000;
  int count = 0;
  const auto add = [&] {
    for (int round = 0; round < kRounds; ++round) {
      if (const LockGuard locked(lock_); locked) ++count;
    }
  };
  std::thread first(add), second(add), third(add);
  for (std::thread* thread : {&first, &second, &third}) thread->join();
  EXPECT_EQ(count, 3 * kRounds);
}

TEST_F(LockTest, ASignalHandlerDoesNotWaitForItsOwnThread) {
  const uint32_t before = Lock::TimesGivenUp();
  const LockGuard outer(lock_);
  errno = EDOM;
  EXPECT_FALSE(LockGuard(lock_));
  EXPECT_EQ(errno, EDOM);
  EXPECT_EQ(Lock::TimesGivenUp(), before + 1);
  EXPECT_EQ(reasons, std::vector{true});
  EXPECT_FALSE(lock_.Acquire()) << "the guard that failed must not release the lock";
}

TEST_F(LockTest, AStalledHolderKeepsItUntilItReleases) {
  ASSERT_TRUE(lock_.Acquire());
  EXPECT_FALSE(AnotherThreadGetsIt());
  EXPECT_FALSE(AnotherThreadGetsIt());
  EXPECT_EQ(reasons, (std::vector{false, false}));
  lock_.Release();
  EXPECT_TRUE(AnotherThreadGetsIt());
}

// In a child process, since it cannot be undone.
TEST_F(LockTest, NobodyWaitsForAThreadThatAbandonedItsLocks) {
  const auto abandon = [&] {
    const LockGuard locked(lock_);
    Lock::AbandonAll();
    _exit(!AnotherThreadGetsIt() && reasons == std::vector{true} ? 0 : 1);
  };
  EXPECT_EXIT(abandon(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace cudaledger::preload
