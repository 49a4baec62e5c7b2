// The checks and the leak-or-fix switch that every scenario uses. README.md describes the comments.
#pragma once

#include <cstdio>
#include <cstdlib>

// Deprecated calls can leak too.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

// These end the scenario with status 99 if a call does not do what it does without the preload.
#define CHECK(condition) scenario::Check(condition, #condition, __FILE__, __LINE__)
#define RETURNS(expected, call) scenario::CheckStatus(expected, call, #call, __FILE__, __LINE__)
#define OK(call) RETURNS(0, call)
#define FAILS(call) CHECK(static_cast<int>(call) != 0)

// The call that the leaking scenario forgets and its correct twin makes.
#define FIX(call) (scenario::Fixed() ? OK(call) : void())

namespace scenario {

inline bool Fixed() { return std::getenv("SCENARIO_FIXED") != nullptr; }

inline void Check(bool holds, const char* text, const char* file, int line) {
  if (holds) return;
  std::fprintf(stderr, "%s:%d: %s is false\n", file, line, text);
  std::_Exit(99);
}

template <typename Expected, typename Status>
void CheckStatus(Expected expected, Status status, const char* text, const char* file, int line) {
  if (static_cast<long>(status) == static_cast<long>(expected)) return;
  std::fprintf(stderr, "%s:%d: %s gave %ld\n", file, line, text, static_cast<long>(status));
  std::_Exit(99);
}

// For what a real machine may lack. On the simulated driver, skipping is a failure.
[[noreturn]] inline void Skip(const char* reason) {
  std::fprintf(stderr, "SKIP: %s\n", reason);
  std::_Exit(77);
}

}  // namespace scenario
