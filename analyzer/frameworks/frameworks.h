// What frameworks keep on purpose, as data: `cudaledger report --held-rules` prints it.
#pragma once

#include <span>
#include <string_view>

namespace cudaledger::analyzer {

// `code` has patterns separated by spaces, each FILE or FILE:FUNCTION, written as in suppressions. FILE is a
// native frame's module, or a Python frame's source.
struct KeeperRule {
  enum Sort : uint8_t {
    kCache,    // It hands out parts of what it takes, and these cannot be seen.
    kObjects,  // Pools, and objects that release what they hold when the last reference goes.
  };
  std::string_view keeper;
  Sort sort;
  std::string_view kinds;  // Separated by spaces, or "*".
  std::string_view code;   // The code that made the call.
  std::string_view reason;
  std::string_view turned_off_by = "";
  bool only_built_by_triton = false;  // For a file name that other programs use too.
};

// Code that only passes a call on, so that the call is its caller's.
struct Binding {
  std::string_view name;
  std::string_view code;
};

// The first that matches counts.
std::span<const KeeperRule> KeeperRules();
std::span<const Binding> Bindings();

}  // namespace cudaledger::analyzer
