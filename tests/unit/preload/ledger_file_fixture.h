// A fixture with a ledger file in a temporary folder.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>

#include "preload/storage/ledger_file.h"

namespace cudaledger::preload {

class WithLedgerFile : public testing::Test {
 protected:
  static constexpr uint64_t kMiB = 1 << 20;

  ~WithLedgerFile() override {
    file_.Abandon();
    std::filesystem::remove(path_);
  }

  void Start(uint64_t size_limit = 64 * kMiB) {
    const UniqueFd fd(mkstemp(path_.data()));
    format::Identity identity{};
    identity.pid = 42;
    ASSERT_EQ(file_.Start(fd.get(), identity, size_limit), 0);
    file_.SetPath(path_);
  }

  bool HasGap(format::TrackingGap gap) const {
    return file_.status().gaps.Get() == uint64_t{1} << static_cast<int>(gap);
  }

  // Tables and indexes must be made in zeroed memory, and are never destroyed.
  template <class T>
  static T& Make(auto&&... arguments) {
    return *new (MapPrivate(sizeof(T))) T(arguments...);
  }

  std::string path_ = testing::TempDir() + "ledger_XXXXXX";
  LedgerFile file_;
};

}  // namespace cudaledger::preload
