// Builds a stack from links, and checks at its innermost frame what the preload would record.
#pragma once

#include <cstdint>
#include <vector>

#include "preload/stack/recognizer.h"
#include "tests/unit/preload/unwind/link.h"

namespace cudaledger::stack_test {

using Addresses = std::vector<uintptr_t>;

// Ends the test unless `holds`.
void Require(bool holds, const char* what);

// One for each thread.
class Observer {
 public:
  // What the unwinder must make of the frames past the point where libgcc stops.
  enum class Beyond { kNothing, kEveryLink, kAnything };

  struct Options {
    size_t depth = 128;
    Beyond beyond_libgcc = Beyond::kNothing;
    bool expect_recognition = true;
  };

  explicit Observer(const Options& options);

  // Runs the links twice. Both stacks must be right, and the second must be recognised.
  void Check(std::vector<Link> links);

  size_t distinct_stacks() const { return known_.size(); }
  size_t cut_stacks() const { return cut_stacks_; }

 private:
  struct Stack {
    Addresses addresses;
    bool cut;
    bool operator==(const Stack&) const = default;
  };

  static int Hook(Link* link);
  void Observe(const Caller& caller);
  void Compare(const Stack& found, const Caller& caller) const;

  Options options_;
  Recognizer* recognizer_ = NewPrivate<Recognizer>();
  std::vector<Link> links_;
  std::vector<Stack> known_;
  size_t cut_stacks_ = 0;
  bool recognised_ = false;
};

}  // namespace cudaledger::stack_test
