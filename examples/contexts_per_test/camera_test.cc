// Thirty tests that each open a camera, and without --fixed each leave its context behind.
#include <cudaledger/gtest_listener.h>
#include <gtest/gtest.h>

#include <string_view>

#include "camera_rig.h"

CUDALEDGER_CHECK_EACH_TEST();

namespace {

bool fixed = false;

class CameraTest : public testing::TestWithParam<int> {
 protected:
  void SetUp() override { ASSERT_EQ(rig_.Open(), CUDA_SUCCESS); }
  void TearDown() override { rig_.Close(/*destroy_context=*/fixed); }

  CameraRig rig_;
};

TEST_P(CameraTest, CapturesAFrame) { EXPECT_EQ(rig_.Capture(GetParam()), CUDA_SUCCESS); }

INSTANTIATE_TEST_SUITE_P(Exposures, CameraTest, testing::Range(0, 30));

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  fixed = argc > 1 && std::string_view(argv[1]) == "--fixed";
  return RUN_ALL_TESTS();
}
