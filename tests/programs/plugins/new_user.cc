// Uses operator new in a C program; with OWN_NEW, an operator of its own.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <thread>

#ifdef OWN_NEW
void* operator new(size_t size) {
  std::puts("own new");
  return std::malloc(size);
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t) noexcept { std::free(block); }
#endif

namespace {

struct alignas(256) Wide {
  char bytes[1024];
};
void* volatile sink;

// Each line keeps too little to be a finding by itself.
void Work() {
  for (int frame = 0; frame < 300; ++frame) {
    sink = new char[40000]();
    sink = new char[40000]();
    sink = new char[40000]();
    sink = new char[40000]();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

}  // namespace

// Keeps 16 MiB.
extern "C" void New() {
  for (int i = 0; i < 4096; ++i) {
    sink = new char[1024];
    sink = new (std::nothrow) char[1024];
    sink = new Wide;
    sink = new Wide[1];
    delete[] new char[3000];
    delete new Wide;
  }
}

extern "C" void NewOnOwnThread() { std::thread(Work).join(); }

extern "C" void NewOnce() { ::operator delete(::operator new(4)); }

extern "C" void NewTooMuch() {
  try {
    sink = ::operator new (size_t{1} << 60);
  } catch (const std::bad_alloc&) {
    std::puts("caught");
  }
}
