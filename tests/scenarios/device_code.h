// An empty kernel in PTX, for scenarios that load modules and libraries without nvcc.
#pragma once

#include "tests/scenarios/scenario.h"

namespace scenario {

inline constexpr char kPtx[] =
    ".version 6.3\n"
    ".target sm_50\n"
    ".address_size 64\n"
    ".visible .entry Nothing() { ret; }\n";

// Each run has a working directory of its own.
inline const char* WritePtxFile() {
  std::FILE* file = std::fopen("nothing.ptx", "w");
  CHECK(file != nullptr && std::fputs(kPtx, file) >= 0 && std::fclose(file) == 0);
  return "nothing.ptx";
}

}  // namespace scenario
