// A cuDNN handle counts once, although cuDNN passes the call on to a sub-library under the same name.
// LINK: -lcudnn
#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/scenario.h"

int main() {
  for (int i = 0; i < 3; ++i) {
    LibraryHandle* handle;
    // EXPECT kind=cudnn_handle status=unreleased api=cudnnCreate count=2
    OK(cudnnCreate(&handle));
    if (i == 0 || scenario::Fixed()) OK(cudnnDestroy(handle));
  }
}
