// The parts of a table row that say which arguments hold a handle, its size and its place.
#pragma once

#include <type_traits>

#include "preload/core/recorder.h"
#include "preload/cuda/cuda_types.h"
#include "preload/sources/interpose/actions/array_size.h"

namespace cudaledger::preload {

template <size_t kIndex>
constexpr auto At(auto first, auto... rest) {
  if constexpr (kIndex == 0) {
    return first;
  } else {
    return At<kIndex - 1>(rest...);
  }
}

template <class T>
uint64_t Word(T value) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<uintptr_t>(value);
  } else {
    return static_cast<std::make_unsigned_t<T>>(value);
  }
}

// Values. After a call that failed (`ok` is false), no pointer is followed: it may be the reason.

template <size_t kIndex>
struct In {
  static uint64_t Get(bool, auto... arguments) { return Word(At<kIndex>(arguments...)); }
};
template <size_t kIndex>
using Bytes = In<kIndex>;

template <size_t kIndex>
struct Out {
  static uint64_t Get(bool ok, auto... arguments) {
    const auto* place = At<kIndex>(arguments...);
    return ok && place != nullptr ? Word(*place) : 0;
  }
};

struct NoBytes {
  static uint64_t Get(bool, auto...) { return 0; }
};

struct PitchedBytes {
  static uint64_t Get(bool ok, auto, const size_t* pitch, size_t width, size_t height, auto) {
    return (ok ? *pitch : width) * height;
  }
};

struct ArrayBytes {
  static uint64_t Get(bool ok, auto, const auto* descriptor, auto... levels) {
    return ok ? SizeOf(*descriptor, levels...) : 0;
  }
};

struct MappedBufferBytes {
  static uint64_t Get(bool ok, auto, auto, const auto* descriptor) { return ok ? descriptor->size : 0; }
};

// Places. Those with a `RelatedHandle` have a fast path: it is the handle whose place is shared, if any.

struct InCurrentContext {
  static ContextRef Get(Recorder& recorder, bool, auto...) { return recorder.CurrentContext(); }
  static Key RelatedHandle(auto...) { return {0, 0}; }
};

struct OnNoDevice {
  static ContextRef Get(Recorder&, bool, auto...) { return {}; }
};

// Where a stream, pool or green context is, if the ledger knows that it is on a device.
template <Kind kKind, size_t kIndex, class Otherwise = InCurrentContext>
struct OnDeviceOf {
  static ContextRef Get(Recorder& recorder, bool ok, auto... arguments) {
    const Key key = RelatedHandle(arguments...);
    const std::optional<ContextRef> where = key.tag == 0 ? std::nullopt : recorder.ContextOf(key);
    return where ? *where : Otherwise::Get(recorder, ok, arguments...);
  }
  static Key RelatedHandle(auto... arguments) {
    const uint64_t value = Word(At<kIndex>(arguments...));
    return value > Word(CU_STREAM_PER_THREAD) ? HandleKey(kKind, value)
                                              : Otherwise::RelatedHandle(arguments...);
  }
};

template <size_t kIndex>
struct AtLocation {
  static ContextRef Get(Recorder&, bool ok, auto... arguments) {
    const auto* properties = At<kIndex>(arguments...);
    return {{},
            ok && properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE ? properties->location.id : -1};
  }
};

}  // namespace cudaledger::preload
