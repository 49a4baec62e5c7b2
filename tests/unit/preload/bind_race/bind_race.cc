// Another thread binds a function just when Bind has claimed a wrapper and not yet finished with it.
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "preload/core/tracking_gaps.h"
#include "preload/sources/interpose/binding/real_functions.h"

namespace cudaledger::preload {

void NoteGap(format::TrackingGap, std::string_view) {}

namespace {

Hook* hook = nullptr;
char* second_page = nullptr;
void* rivals_wrapper = nullptr;

void* FunctionNumber(int number) { return reinterpret_cast<char*>(&getpid) + number; }
void* BindNumber(int number) {
  return Bind(*hook, FunctionNumber(number), format::LookupMethod::kDlsym, false);
}

void RunRival(int) {
  mprotect(second_page, getpagesize(), PROT_READ | PROT_WRITE);
  rivals_wrapper = BindNumber(kBindings);
}

// The last binding's library lies alone on a page, so that writing it can be made to fault.
bool KeepsItsWrapper() {
  const int page = getpagesize();
  second_page = static_cast<char*>(
                    mmap(nullptr, 2UL * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) +
                page;
  const size_t offset = sizeof(Hook) - sizeof(Binding) + offsetof(Binding, library);
  const auto wrapper = [](const Hook&, int binding) -> void* { return &hook->bindings[binding]; };
  hook = new (second_page - offset) Hook{{"cuMemFree", Api::kDriver}, "cuMemFree", false, wrapper};
  for (int number = 0; number < kBindings - 1; ++number) BindNumber(number);

  std::signal(SIGSEGV, RunRival);
  mprotect(second_page, page, PROT_READ);
  void* own_wrapper = BindNumber(kBindings - 1);
  return rivals_wrapper != nullptr && rivals_wrapper != own_wrapper &&
         CallThrough(*hook, kBindings - 1, {}).real_function == FunctionNumber(kBindings - 1);
}

}  // namespace
}  // namespace cudaledger::preload

int main() {
  if (cudaledger::preload::KeepsItsWrapper()) return EXIT_SUCCESS;
  std::puts("A wrapper was given to a second function.");
  return EXIT_FAILURE;
}
