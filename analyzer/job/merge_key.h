// When things of two processes count as the same, and when one is far more than the other.
#pragma once

#include "analyzer/model/process.h"

namespace cudaledger::analyzer {

// What is compared of one finding, error or other item.
struct Likeness {
  uint64_t subject = 0;            // What it is, apart from where.
  const Origin* origin = nullptr;  // May be null.
  uint64_t count = 0;
  uint64_t bytes = 0;
  bool growing = false;

  bool HasLine() const {
    return origin != nullptr && origin->Blamed() != nullptr && origin->Blamed()->line != 0;
  }
  // Equal for one subject at one line, on any device and wherever the program is installed.
  uint64_t Key() const;
  // Equal for one subject and stack of one build, whether or not its symbols were found.
  uint64_t StackKey() const;
};

Likeness LikenessOf(const Process& process, const Finding& finding);
Likeness LikenessOf(const Process& process, const Error& error);
Likeness LikenessOf(const Process& process, const Context& context);
Likeness LikenessOf(const Process& process, const Gap& gap);
Likeness LikenessOf(const Process& process, const std::string& note);

bool IsFarMore(const Likeness& some, uint64_t usual_count, uint64_t usual_bytes);

}  // namespace cudaledger::analyzer
