// Finds hooks by name.
#pragma once

#include <string_view>

#include "preload/hooks/hook.h"
#include "preload/loader/dynamic_section.h"

namespace cudaledger {

// A quick test that every hooked name passes, and that the C library's names, such as cuserid, do not:
// a sanitizer looks those up before the C library's string functions may be called.
CUDALEDGER_EARLY inline bool MayBeHooked(const char* name) {
  if (name[0] != 'c' || name[1] != 'u') return name[0] == 'n' && name[1] == 'c' && name[2] == 'c';
  switch (name[2]) {
    case 'b':  // cublas
    case 'd':  // cuda, cudnn
    case 'f':  // cufft
      return true;
    case 'r':  // curand
      return name[3] == 'a';
    case 's':  // cusolver, cusparse
      return name[3] == 'o' || name[3] == 'p';
    default:
      return name[2] >= 'A' && name[2] <= 'Z';
  }
}

Hook* FindHook(std::string_view symbol);

// `symbol` without _v2, _ptsz and the like.
std::string_view ApiOf(std::string_view symbol);

// Whether some version of `symbol` has a hook that tracking depends on.
bool IsTrackedApi(std::string_view symbol);

}  // namespace cudaledger
