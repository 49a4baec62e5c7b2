// Expands every row of the files in libraries/. Define the macros for the rows that you want, then include this.
//
//   LIBRARY(title, role, file names, .other_field = ...)       fields of Library
//   RESULT(code, meaning, type if not kFailure)                fields of ResultCode
//   KIND(enumerator, name, singular, plural, traits, the runtime's release, the driver's or library's release)
//   OBJECT(C type, singular, traits, release)                  a kind that reports call library_object
//   HOOK(name, words, action, kind, argument, .other_field = ...)   a library's call; the fields of LibraryCall
//   HOOK_AS(name, symbol, words, ...)                          the same, if its symbol is not its name
//   TABLE_ENTRY(name, slot, words, ...)                        the same, if it is reached through a table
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
#ifndef OBJECT
#define OBJECT(...)
#endif
#ifndef HOOK_AS
#define HOOK_AS(...)
#endif
#ifndef TABLE_ENTRY
#define TABLE_ENTRY(...)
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

#define HOOK(name, ...) HOOK_AS(name, name, __VA_ARGS__)
// An object with a call that stores it through the argument `out`, and one that is given it.
#define PAIR(type, singular, traits, create, words, out, release) \
  OBJECT(type, singular, traits, release) HOOK(create, words, kCreates, type, out) HOOK(release, 1, kReleases, type, 0)
// A call that allocates memory for its caller, who must give it to `call`.
#define HANDS_OUT(name, words, call, ...) HOOK(name, words, kHandsOut, kDeviceMemory, 0, .release = #call, __VA_ARGS__)
#define RETURNS_MEMORY(...) HANDS_OUT(__VA_ARGS__, .returns_pointer = true)
#define EACH_PRECISION(library, name, ...)                                  \
  HOOK(library##S##name, __VA_ARGS__) HOOK(library##D##name, __VA_ARGS__) \
  HOOK(library##C##name, __VA_ARGS__) HOOK(library##Z##name, __VA_ARGS__)
#define DRIVER_PAIR(kind, name, singular, traits, runtime_release, create, version, release, release_version) \
  KIND(kind, name, singular, singular "s", traits, runtime_release, #release)                                 \
  DRIVER_HOOK(create, , version, Creates<kind>)                                                               \
  DRIVER_HOOK(release, , release_version, Releases<kind>)

// Written by cmake/Catalog.cmake.
#include "catalog_files.inc"

#undef LIBRARY
#undef RESULT
#undef KIND
#undef OBJECT
#undef HOOK_AS
#undef TABLE_ENTRY
#undef DRIVER_HOOK
#undef QUERY
#undef UNTRACKED
