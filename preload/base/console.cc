// Writes to standard error without harming a program that has closed or replaced it.
#include "preload/base/console.h"

#include <sys/stat.h>

#include <atomic>

#include "preload/base/private_memory.h"
#include "preload/base/scoped_guards.h"
#include "preload/base/text.h"

namespace cudaledger::preload {
namespace {

bool had_standard_error = false;
dev_t standard_error_device = 0;
ino_t standard_error_inode = 0;

using Line = Text<3 * PATH_MAX>;
// Running out of memory is one of the things to tell.
Line spare_line;
std::atomic<bool> spare_line_taken{false};

}  // namespace

void RememberStandardError() {
  struct stat file;
  had_standard_error = fstat(STDERR_FILENO, &file) == 0;
  if (!had_standard_error) return;
  standard_error_device = file.st_dev;
  standard_error_inode = file.st_ino;
}

void ForgetStandardError() { had_standard_error = false; }

bool StandardErrorIsOurs() {
  struct stat file;
  return had_standard_error && fstat(STDERR_FILENO, &file) == 0 && file.st_dev == standard_error_device &&
         file.st_ino == standard_error_inode;
}

bool WriteQuietly(int fd, const void* data, size_t size) {
  const ScopedBlockSignals blocked;
  sigset_t pending;
  sigpending(&pending);
  for (const char* next = static_cast<const char*>(data); size != 0;) {
    const ssize_t written = write(fd, next, size);
    if (written <= 0) {
      const int raised = errno == EPIPE ? SIGPIPE : errno == EFBIG ? SIGXFSZ : 0;
      if (raised != 0 && sigismember(&pending, raised) == 0) {
        sigset_t ours;
        sigemptyset(&ours);
        sigaddset(&ours, raised);
        const timespec at_once{};
        sigtimedwait(&ours, nullptr, &at_once);
      }
      return false;
    }
    next += written;
    size -= static_cast<size_t>(written);
  }
  return true;
}

void PrintLine(const char* format, ...) {
  const ScopedBlockSignals blocked;
  const Scratch<Line> fresh;
  if (!StandardErrorIsOurs() || (!fresh && spare_line_taken.exchange(true))) return;
  Line* line = fresh ? &*fresh : &spare_line.Truncate(0);
  va_list arguments;
  va_start(arguments, format);
  line->FormatList(format, arguments);
  va_end(arguments);
  auto* bytes = reinterpret_cast<unsigned char*>(line->data());
  for (size_t i = 0; i < line->size(); ++i) {
    const bool c1_control = bytes[i] == 0xC2 && bytes[i + 1] >= 0x80 && bytes[i + 1] < 0xA0;
    if (c1_control) bytes[i + 1] = '?';
    if (c1_control || bytes[i] < ' ' || bytes[i] == 0x7F) bytes[i] = '?';
  }
  line->Append("\n");
  WriteQuietly(STDERR_FILENO, line->c_str(), line->size());
  if (!fresh) spare_line_taken = false;
}

}  // namespace cudaledger::preload
