// The preload's messages on the standard error that the program started with.
#pragma once

#include <cstddef>

namespace cudaledger::preload {

void RememberStandardError();
// Nothing is printed after this.
void ForgetStandardError();

// False once descriptor 2 is closed or is another file, which may hold the program's data.
bool StandardErrorIsOurs();

// Prints one line, with control characters replaced.
__attribute__((format(printf, 1, 2))) void PrintLine(const char* format, ...);

// Writes everything or returns false, and never lets the write raise SIGPIPE or SIGXFSZ.
bool WriteQuietly(int fd, const void* data, size_t size);

}  // namespace cudaledger::preload
