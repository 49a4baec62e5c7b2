// Finds hooks by name.
#pragma once

#include <string_view>

#include "catalog/libraries.h"
#include "preload/elf/dynamic_section.h"
#include "preload/sources/interpose/binding/hook.h"

namespace cudaledger::preload {

// A quick test that every hooked name passes, and that the C library's names, such as cuserid, do not:
// a sanitizer looks those up before the C library's string functions may be called.
CUDALEDGER_EARLY constexpr bool MayBeHooked(const char* name) {
  for (const Library& library : kLibraries) {
    for (const char* prefix = library.prefix; prefix != nullptr && *prefix != '\0';) {
      size_t at = 0;
      while (prefix[at] > ' ' && prefix[at] == name[at]) ++at;
      if (prefix[at] <= ' ' && name[at] >= 'A' && name[at] <= 'Z') return true;
      while (*prefix != '\0' && *prefix++ != ' ') {
      }
    }
  }
  return false;
}

Hook* FindHook(std::string_view symbol);

// `symbol` without _v2, _ptsz and the like.
std::string_view ApiOf(std::string_view symbol);

// Whether some version of `symbol` has a hook that tracking depends on.
bool IsTrackedApi(std::string_view symbol);

}  // namespace cudaledger::preload
