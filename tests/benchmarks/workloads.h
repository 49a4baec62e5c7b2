// The work that is timed: pairs of calls that make and release something, 30 frames deep.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace benchmarks {

// Makes this many pairs of calls. What it holds is released when it is destroyed. Warm it up and time it
// from one call site, or else its stacks are new again.
using Workload = std::function<void(int64_t pairs)>;

// Empty if there is none of that name. `size` is its number of live handles or of stacks.
Workload MakeWorkload(std::string_view name, int64_t size);

// Leaves events alive, made in turn from `stacks` call stacks.
void Leak(int64_t events, int64_t stacks);

// Leaves heap blocks alive, which a global leads to. Each points to another, and has numbers in its rest.
void Hoard(int64_t blocks, int64_t bytes);

// Keeps the calling thread on one of the processors that the process started with: for each `index` another.
void PinThread(int index);

}  // namespace benchmarks
