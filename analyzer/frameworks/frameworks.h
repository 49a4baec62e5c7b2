// All that the analyzer knows of each framework. `cudaledger report --held-rules` prints their rules.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "analyzer/model/site.h"

namespace cudaledger::analyzer {

// The package of the interpreter and its standard library.
inline constexpr std::string_view kPythonItself = "Python";

// HeldRule::turned_off_by for a cache that Framework::no_caching turns off.
inline constexpr std::string_view kNoCachingCommand = "run --no-caching";

// What a framework keeps on purpose. `code` has patterns separated by spaces, each FILE or FILE:FUNCTION,
// written as in suppressions. FILE is a native frame's module, or a Python frame's source.
struct HeldRule {
  enum Type : uint8_t {
    kCache,    // It hands out parts of what it takes.
    kObjects,  // Pools, and objects that release what they hold when the last reference goes.
    kFixed,    // It makes a fixed number when first needed, so they cannot pile up.
  };

  std::string_view held_by;
  Type type;
  std::string_view kinds;  // Separated by spaces, or "*".
  std::string_view code;   // The code that made the call.
  std::string_view reason;
  std::string_view turned_off_by = "";
  bool only_built_by_triton = false;  // For a file name that other programs use too.
};

// Code that only passes a call on, so that the call counts as its caller's.
struct Binding {
  std::string_view name = {};
  std::string_view code = {};  // As in a HeldRule.
};

// A framework's cache of device memory, whose blocks the preload can record. Spaces separate the words of a
// list.
struct PoolInfo {
  std::string_view name = {};  // As in KindInfo::pool.
  bool grows_on_demand = false;
  bool has_addresses = true;
  bool reports_failures = true;
  // Whether the code that takes its buffers also serves calls that bypass it.
  bool can_be_bypassed = false;
  bool makes_event_for_each_block = false;
  std::string_view fails_in =
      {};  // Part of the path of the library that raises its errors, if that is needed.
  std::string_view recovers_in = {};  // Parts of the names of functions that catch a failure and need less.
  std::string_view concatenates_in = {};
  std::string_view against_fragmentation = {};  // Advice.
  std::vector<OwnUse> own_uses = {};
};

// Spaces separate the words of each list.
struct Framework {
  enum Role : uint8_t {
    kFoundation,  // Programs build on it, so it is never the user's own, even when it has debug info.
    kTestRunner,
    kOther,
  };

  std::string_view name;  // That of its Python package, if it has one. Reports collapse its frames under it.
  Role role = kFoundation;
  std::string_view packages = {};    // Further packages that are part of it, as IsAmong takes them.
  std::string_view libraries = {};   // Its shared libraries, as IsNamed takes them.
  std::string_view headers = {};     // Parts of its headers' paths.
  std::string_view functions = {};   // How the names of its functions begin.
  std::string_view generated = {};   // Parts of the paths of the code that it generates.
  std::string_view no_caching = {};  // The NAME=VALUE variables that --no-caching sets.
  Binding binding = {};
  std::vector<HeldRule> rules = {};
  PoolInfo pool = {};
};

// Wherever several frameworks or rules match, the first counts.
const std::vector<Framework>& Frameworks();

// For a pool of no framework, it has the default values.
const PoolInfo& PoolInfoOf(const KindInfo& blocks);

bool HasRole(std::string_view package, Framework::Role role);
// The standard library is one too.
bool IsFoundation(std::string_view package);
// Whether a package is a foundation, or another that many build on. A script's mistake is not looked for
// there.
bool IsKnownFramework(std::string_view package);

// Whether Triton compiled this extension for itself. Users name theirs cuda_utils too, but Triton's lies in
// a folder that is named by a hash, wherever its cache is.
bool IsBuiltByTriton(std::string_view path);

}  // namespace cudaledger::analyzer
