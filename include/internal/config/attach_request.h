// What `cudaledger attach` puts into the process, and the answer that it reads back.
#pragma once

#include <cstdint>

namespace cudaledger {

inline constexpr char kLoadWatcherLibrary[] = "libcudaledger_attach.so";

struct AttachRequest {
  enum State : uint64_t {
    kPending,
    kNoThread,   // `error` is an errno value.
    kNotLoaded,  // `answer` has dlerror's text.
    kRefused,    // `answer` says why.
    kRecording,  // `answer` is the path of the ledger.
  };

  // The injected code knows the places of these.
  State state;
  uint64_t error;
  uint64_t dlopen;
  uint64_t dlsym;
  uint64_t dlerror;
  char entry_point[24];
  char answer[1024];
  char library[1024];

  uint64_t max_duration_us;  // After this, recording stops although nobody has asked. 0 for never.
  char variables[1976];      // NAME=value, each ended by a zero byte, and then one more.
};
static_assert(sizeof(AttachRequest) == 4096);

}  // namespace cudaledger
