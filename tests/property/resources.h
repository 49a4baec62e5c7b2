// One way to make and release each kind of resource, for the random driver of calls to choose from.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace property {

// A driver call with its arguments bound. `name` is how CudaSimFailNext knows it.
struct Call {
  const char* name;
  std::function<CUresult()> run;
};

// The calls that release something, last first. They may be made far apart, and a failed one again.
using Releases = std::vector<Call>;

struct Recipe {
  // The call that `make` begins with, which is the one that may be told to fail.
  const char* name;
  bool ends_with_context;
  CUresult (*make)(size_t size, Releases& releases);
};

std::span<const Recipe> Recipes();

}  // namespace property
