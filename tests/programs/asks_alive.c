// Closes a pipe while another thread waits for cudaledger_alive_since, and says whether the pipe then ended.
// Its argument is the named pipe from which the analyzer reads its suppressions, and so waits for.
#include <fcntl.h>
#include <poll.h>

#include "cudaledger/cudaledger.h"
#include "tests/programs/program.h"

static void* Ask(void*) {
  REQUIRE(cudaledger_alive_since(0, NULL, 0).known);
  return NULL;
}

int main(int count, char** arguments) {
  int ends[2];
  REQUIRE(count == 2 && pipe2(ends, O_CLOEXEC) == 0);
  UseCuda();
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, Ask, NULL) == 0);
  const int suppressions = open(arguments[1], O_WRONLY);
  close(ends[1]);
  dprintf(1, poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 0) == 1 ? "ended\n" : "still open\n");
  close(suppressions);
  return pthread_join(thread, NULL);
}
