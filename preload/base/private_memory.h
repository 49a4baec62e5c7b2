// Memory for the preload's own state, taken from the kernel so that the program's heap is never used.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstring>
#include <new>
#include <type_traits>
#include <utility>

#include "preload/base/scoped_guards.h"

namespace cudaledger::preload {

// Zeroed pages, or null.
inline void* MapPrivate(size_t bytes, int flags = 0) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

// Default-initialises in zeroed pages, so that large arrays cost nothing until they are used.
template <class T>
T* NewPrivate() {
  void* pages = MapPrivate(sizeof(T));
  return pages == nullptr ? nullptr : new (pages) T;
}

// A temporary that is too large for a small thread stack.
template <class T>
class Scratch : NonCopyable {
 public:
  ~Scratch() {
    if (value_ != nullptr) munmap(value_, sizeof(T));
  }
  explicit operator bool() const { return value_ != nullptr; }
  T* operator->() const { return value_; }
  T& operator*() const { return *value_; }

 private:
  T* value_ = NewPrivate<T>();
};

template <size_t kSize>
struct ByteBuffer {
  char bytes[kSize];
};

// A growable array. It has no destructor, because the preload's state is never destroyed.
template <class T>
class PrivateVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  [[nodiscard]] bool Push(const T& value) {
    if ((size_ + 1) * sizeof(T) > bytes_ && !Grow()) return false;
    data_[size_++] = value;
    return true;
  }
  T Pop() { return data_[--size_]; }
  void Truncate(size_t size) { size_ = size; }
  void Free() {
    if (data_ != nullptr) munmap(data_, bytes_);
    *this = {};
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](size_t index) const { return data_[index]; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }

 private:
  bool Grow() {
    static_assert(sizeof(T) <= 4096);
    const size_t bytes = bytes_ == 0 ? 4096 : 2 * bytes_;
    void* pages = MapPrivate(bytes);
    if (pages == nullptr) return false;
    if (data_ != nullptr) std::memcpy(pages, data_, size_ * sizeof(T));
    // Unmapped last, since a signal handler that never returns is most likely to run after a system call.
    T* const old = std::exchange(data_, static_cast<T*>(pages));
    const size_t old_bytes = std::exchange(bytes_, bytes);
    if (old != nullptr) munmap(old, old_bytes);
    return true;
  }

  T* data_ = nullptr;
  size_t size_ = 0;
  size_t bytes_ = 0;
};

}  // namespace cudaledger::preload
