// Lets a scenario run a second copy of itself and hand it a value.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include "tests/scenarios/scenario.h"

namespace scenario {

inline void WaitForSuccess(pid_t child) {
  int status = -1;
  CHECK(child > 0 && waitpid(child, &status, 0) == child);
  RETURNS(0, status);
}

inline bool IsChild() { return std::getenv("SCENARIO_CHILD") != nullptr; }

// Executes `program` with `value` on its standard input, and waits for it.
template <typename Value>
void RunChild(const char* program, const Value& value) {
  int ends[2];
  OK(pipe(ends));
  RETURNS(sizeof value, write(ends[1], &value, sizeof value));
  const pid_t child = fork();
  if (child == 0) {
    dup2(ends[0], STDIN_FILENO);
    // The kernel cannot execute a foreign binary, so an emulated scenario must name its emulator again.
    execl("/bin/sh", "sh", "-c", "SCENARIO_CHILD=1 exec $SCENARIO_EMULATOR \"$0\"", program, nullptr);
    _exit(127);
  }
  close(ends[0]);
  close(ends[1]);
  WaitForSuccess(child);
}

template <typename Value>
Value ReadFromParent() {
  Value value;
  RETURNS(sizeof value, read(STDIN_FILENO, &value, sizeof value));
  return value;
}

}  // namespace scenario
