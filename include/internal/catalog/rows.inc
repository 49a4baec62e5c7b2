// Expands every row of the files in libraries/. Define the macros for the rows that you want, then include this.
//
//   LIBRARY(title, role, file names, .other_field = ...)       fields of Library
//   RESULT(code, meaning, type if not kFailure)                fields of ResultCode
//   KIND(enumerator, name, singular, plural, traits, the runtime's release, the driver's or library's release)
//   HOOK(name, symbol's suffix, (parameters), action)          a library's call, so that its header is not needed
//   DRIVER_HOOK(name, symbol's suffix, version of its PFN_ type, action)
//   QUERY(name, symbol's suffix, version)                      a driver call that the preload makes itself
//   UNTRACKED(name, version or `all`, reason)                  a driver call that creates or releases, with no hook
//
// Hooks follow the kind that they concern. While a file is expanded, CATALOG_FILE is its name as a string.
// A file with HOOK rows defines SONAMES: the past and likely future sonames, if the library's symbols carry
// them as versions. A call through a soname that is missing there is reported as a tracking gap.
#ifndef LIBRARY
#define LIBRARY(...)
#endif
#ifndef RESULT
#define RESULT(...)
#endif
#ifndef KIND
#define KIND(...)
#endif
#ifndef HOOK
#define HOOK(...)
#endif
#ifndef DRIVER_HOOK
#define DRIVER_HOOK(...)
#endif
#ifndef QUERY
#define QUERY(...)
#endif
#ifndef UNTRACKED
#define UNTRACKED(...)
#endif

// A kind with one call that stores the new handle through its first argument, and one that is given it.
#define PAIR(kind, name, singular, create, parameters, release)               \
  KIND(kind, name, singular, singular "s", kLibraryHandle, nullptr, #release) \
  HOOK(create, , parameters, CreatesOwner<kind>)                              \
  HOOK(release, , (void*), ReleasesOwner<kind>)
#define DRIVER_PAIR(kind, name, singular, traits, runtime_release, create, version, release, release_version) \
  KIND(kind, name, singular, singular "s", traits, runtime_release, #release)                                 \
  DRIVER_HOOK(create, , version, Creates<kind>)                                                               \
  DRIVER_HOOK(release, , release_version, Releases<kind>)

// Written by cmake/Catalog.cmake.
#include "catalog_files.inc"

#undef LIBRARY
#undef RESULT
#undef KIND
#undef HOOK
#undef DRIVER_HOOK
#undef QUERY
#undef UNTRACKED
