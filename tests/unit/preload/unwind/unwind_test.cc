// Checks the unwinder and the stack cache on seeded random call trees: unwind_test CASE [SEED [ROUNDS]].
//
// It does without GoogleTest, so that it needs nothing more to be cross-compiled.
#include <dlfcn.h>
#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <random>
#include <set>
#include <string>
#include <thread>

#include "preload/elf/object_list.h"
#include "tests/unit/preload/unwind/special_frames.h"
#include "tests/unit/preload/unwind/stack_checker.h"

namespace cudaledger::preload::unwind_test {
namespace {

using BeyondLibgcc = StackChecker::BeyondLibgcc;
using Functions = std::vector<FrameFunction*>;
using Random = std::mt19937;

size_t rounds = 1500;

void* Open(const std::string& variant) {
  void* library = dlopen((FRAMES_FOLDER "/frames_" + variant + ".so").c_str(), RTLD_NOW | RTLD_LOCAL);
  Require(library != nullptr, "the library of frames loads");
  return library;
}

FrameFunction* Find(void* library, const char* name) {
  return reinterpret_cast<FrameFunction*>(dlsym(library, name));
}

Functions FramesOf(std::initializer_list<const char*> variants) {
  Functions functions;
  for (const char* variant : variants) {
    void* library = Open(variant);
    for (const char* name : kFrameNames) functions.push_back(Find(library, name));
  }
  return functions;
}

Functions AllFrames() { return FramesOf({"O0", "O2", "O2_frame_pointer", "O2_protected"}); }

// Few sizes, so that different stacks often share their stack pointer and innermost return address.
std::vector<FrameSpec> RandomFrames(Random& random, const Functions& functions, size_t max_count) {
  std::vector<FrameSpec> frames(1 + random() % max_count);
  for (FrameSpec& frame : frames) frame = {functions[random() % functions.size()], random() % 4 * 16};
  return frames;
}

void CheckRandomStacks(Random& random, const Functions& functions,
                       const StackChecker::Options& options = {}) {
  StackChecker checker(options);
  for (size_t round = 0; round < rounds; ++round) checker.Check(RandomFrames(random, functions, 6));
  Require(checker.distinct_stacks() > rounds / 4, "many different stacks were seen");
}

void CheckSpecialFrames(Random& random, const Functions& special_functions, size_t max_count) {
  PrepareSpecialFrames();
  const Functions functions = AllFrames();
  StackChecker checker({});
  for (size_t round = 0; round < rounds / 4; ++round) {
    std::vector<FrameSpec> frames = RandomFrames(random, functions, 5);
    for (const FrameSpec& special : RandomFrames(random, special_functions, max_count)) {
      frames.insert(frames.begin() + static_cast<ptrdiff_t>(random() % (frames.size() + 1)), special);
    }
    checker.Check(frames);
  }
}

void Threads(Random& random) {
  const Functions functions = AllFrames();
  std::vector<std::jthread> threads;
  threads.reserve(3);
  for (int i = 0; i < 3; ++i) {
    threads.emplace_back(
        [&functions, own = Random(random())]() mutable { CheckRandomStacks(own, functions); });
  }
}

void Deep(Random& random) {
  const Functions functions = AllFrames();
  for (const size_t depth : {size_t{1}, size_t{12}, size_t{128}, size_t{kMaxFrames}}) {
    StackChecker checker({.depth = depth});
    const Functions small = {functions[0], functions[random() % 2 + 3]};
    for (int round = 0; round < 30; ++round) {
      checker.Check(RandomFrames(random, depth < kMaxFrames ? functions : small, 2 * depth));
    }
    Require(checker.cut_stacks() > 0, "some stacks were cut");
    Require(depth == 1 || checker.cut_stacks() < checker.distinct_stacks(), "some stacks were whole");
  }
}

// Thousands of deep stacks that differ only in their innermost frames. They fit a thread's cache only if
// it stores their common frames once.
void Many(Random& random) {
  const Functions functions = FramesOf({"O0"});
  FrameFunction* const two_call_sites = Find(Open("O2"), "TwoCallSites");
  std::vector<FrameSpec> frames(EMULATED ? 10 : 110, {functions[0], 0});
  const size_t shared = frames.size();
  constexpr size_t kLevels = EMULATED ? 8 : 12;
  frames.resize(shared + kLevels, {two_call_sites, 0});
  StackChecker checker({.depth = 2 * frames.size()});
  const size_t start = random();
  // Volatile, so that the passes are not unrolled into two call sites.
  const volatile size_t stacks = size_t{1} << kLevels;
  for (size_t route = start; route != start + 2 * stacks; ++route) {
    for (size_t level = 0; level < kLevels; ++level) frames[shared + level].size = (route >> level & 1) * 16;
    checker.Check(frames);
  }
  Require(checker.distinct_stacks() == stacks, "every stack of the first pass is a cache hit in the second");
}

void Unloading(Random& random) {
  StackChecker checker({});
  std::set<std::pair<FrameFunction*, bool>> loads;
  std::set<FrameFunction*> places;
  for (int round = 0; round < 60; ++round) {
    const bool padded = random() % 2 == 0;
    void* library = Open(padded ? "O2_padded" : "O2");
    const Functions functions = {Find(library, "Plain"), Find(library, "Alloca")};
    loads.emplace(functions[0], padded);
    places.insert(functions[0]);
    for (int i = 0; i < 10; ++i) checker.Check(RandomFrames(random, functions, 3));
    UnloadEpoch::BeginClose();
    dlclose(library);
    UnloadEpoch::EndClose();
  }
  // qemu-user does not hand a freed address out again soon.
  Require(loads.size() > places.size() || EMULATED, "two libraries were loaded at one address");
}

void Probing(Random&) {
  const auto page = static_cast<size_t>(getpagesize());
  void* pages = mmap(nullptr, 3 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const auto start = reinterpret_cast<uintptr_t>(pages);
  mprotect(static_cast<char*>(pages) + page, page, PROT_NONE);
  munmap(static_cast<char*>(pages) + 2 * page, page);
  PageProbe probe;
  errno = EDOM;
  Require(probe.Readable(start) && probe.Readable(start + page - 8), "a mapped word is readable");
  for (const uintptr_t address :
       {uintptr_t{8}, start + page - 4, start + page, start + 2 * page, ~uintptr_t{7}}) {
    Require(!probe.Readable(address), "a protected or unmapped word is not readable");
  }
  Require(errno == EDOM, "errno is kept");
}

struct Case {
  std::string_view name;
  void (*run)(Random&);
};

constexpr Case kCases[] = {
    {"unoptimised", [](Random& random) { CheckRandomStacks(random, FramesOf({"O0"})); }},
    {"optimised", [](Random& random) { CheckRandomStacks(random, FramesOf({"O2"})); }},
    {"protected", [](Random& random) { CheckRandomStacks(random, FramesOf({"O2_protected"})); }},
    {"mixed", [](Random& random) { CheckRandomStacks(random, AllFrames()); }},
    {"no_unwind_data",
     [](Random& random) {
       CheckRandomStacks(random, FramesOf({"O0", "O2_frame_pointer", "no_unwind_data"}),
                         {.beyond_libgcc = BeyondLibgcc::kEveryFrame});
     }},
    {"no_way_to_unwind",
     [](Random& random) {
       CheckRandomStacks(random, FramesOf({"O2", "bare"}), {.beyond_libgcc = BeyondLibgcc::kAnything});
     }},
    {"signals",
     [](Random& random) {
       CheckSpecialFrames(random, {ThroughSignal, ThroughSignalOnAlternateStack, ThroughFault}, 3);
     }},
    {"makecontext", [](Random& random) { CheckSpecialFrames(random, {ThroughMakecontext}, 1); }},
    {"threads", Threads},
    {"deep", Deep},
    {"many", Many},
    {"unloading", Unloading},
    {"probing", Probing},
    {"without_libunwind",
     [](Random& random) { CheckRandomStacks(random, AllFrames(), {.expect_cache_hit = false}); }},
};

}  // namespace
}  // namespace cudaledger::preload::unwind_test

int main(int argc, char** argv) {
  namespace test = cudaledger::preload::unwind_test;
  test::Random random(argc > 2 ? std::strtoul(argv[2], nullptr, 10) : 1);
  if (argc > 3) test::rounds = std::strtoul(argv[3], nullptr, 10);
  for (const test::Case& each : test::kCases) {
    if (argc < 2 || each.name != argv[1]) continue;
    if (each.name != "without_libunwind")
      test::Require(cudaledger::preload::LoadLibunwind(), "libunwind loads");
    each.run(random);
    return 0;
  }
  std::fputs("usage: unwind_test CASE [SEED [ROUNDS]]\n", stderr);
  return 2;
}
