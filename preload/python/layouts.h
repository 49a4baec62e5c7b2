// Where each version of CPython keeps what a traceback needs. It is the same on x86-64 and aarch64.
#pragma once

#include <cstdint>

namespace cudaledger::preload::python {

enum class LineFormat : uint8_t { kIncrements, kRanges, kLocations };

// How the frames are divided among the calls of the evaluation loop on the native stack.
enum class Calls : uint8_t {
  kOneEach,       // Each frame has a call to itself, and nothing points to that.
  kRecordEach,    // The same, but each call links a record on the native stack into a list.
  kRecordFlag,    // A call has one record, and its first frame a flag.
  kMarkerFrames,  // A call starts with a frame that lies on the native stack and stands for no code.
};

// Offsets in bytes; kAbsent for what the version lacks.
struct Layout {
  static constexpr uint16_t kAbsent = UINT16_MAX;

  int minor;
  LineFormat lines;
  Calls calls;
  struct {
    uint16_t frame;
    uint16_t record;
  } thread;
  struct {
    uint16_t frame;
    uint16_t previous;
  } record;
  struct {
    uint16_t previous;
    uint16_t code;
    uint16_t instruction;  // A pointer if `code.instructions` is present, else an int.
    uint16_t owner;
    uint16_t is_first;
  } frame;
  struct {
    uint16_t file;
    uint16_t name;
    uint16_t first_line;
    uint16_t lines;
    uint16_t instructions;
    uint16_t first_traceable;
  } code;
  struct {
    uint16_t ascii;
    uint16_t other;
  } text;
};

inline constexpr uint16_t kNo = Layout::kAbsent;
// One for each version, with none left out.
// clang-format off
inline constexpr Layout kLayouts[] = {
    {8,  LineFormat::kIncrements, Calls::kOneEach,      {24, kNo}, {kNo, kNo}, {24, 32, 104, kNo, kNo}, {104, 112, 40, 120, kNo, kNo}, {48, 72}},
    {9,  LineFormat::kIncrements, Calls::kOneEach,      {24, kNo}, {kNo, kNo}, {24, 32, 104, kNo, kNo}, {104, 112, 40, 120, kNo, kNo}, {48, 72}},
    {10, LineFormat::kRanges,     Calls::kRecordEach,   {24, 48},  {kNo, 8},   {24, 32, 96, kNo, kNo},  {104, 112, 40, 120, kNo, kNo}, {48, 72}},
    {11, LineFormat::kLocations,  Calls::kRecordFlag,   {kNo, 56}, {8, 16},    {48, 32, 56, 69, 68},    {112, 120, 72, 136, 184, 168}, {48, 72}},
    {12, LineFormat::kLocations,  Calls::kMarkerFrames, {kNo, 56}, {0, 8},     {8, 0, 56, 70, kNo},     {112, 120, 68, 136, 192, 176}, {40, 56}},
    {13, LineFormat::kLocations,  Calls::kMarkerFrames, {72, kNo}, {kNo, kNo}, {8, 0, 56, 70, kNo},     {112, 120, 68, 136, 200, 184}, {40, 56}},
    {14, LineFormat::kLocations,  Calls::kMarkerFrames, {72, kNo}, {kNo, kNo}, {8, 0, 56, 74, kNo},     {112, 120, 68, 136, 208, 192}, {40, 56}},
};
// clang-format on

// The same in all of them.
inline constexpr uintptr_t kObjectType = 8;
inline constexpr uintptr_t kObjectSize = 16;
inline constexpr uintptr_t kTypeName = 24;
inline constexpr uintptr_t kTypeDeallocate = 48;  // The slots tp_dealloc, tp_init, tp_alloc and tp_free.
inline constexpr uintptr_t kTypeInitialize = 296;
inline constexpr uintptr_t kTypeAllocate = 304;
inline constexpr uintptr_t kTypeFree = 320;
inline constexpr uintptr_t kBytesData = 32;
inline constexpr uintptr_t kTextState = 32;
inline constexpr uint8_t kOwnedByGenerator = 1;
inline constexpr uint8_t kFirstMarkerOwner = 3;

}  // namespace cudaledger::preload::python
