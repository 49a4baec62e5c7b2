// The lines of a text report, and how stacks are laid out on them.
#pragma once

#include "analyzer/render/options.h"

namespace cudaledger::analyzer {

// Everything written through this is made printable.
class Page {
 public:
  enum Tone : uint8_t { kPlain, kAlarm, kWarning, kGood, kStrong, kFaint };

  Page(std::ostream& out, const RenderOptions& options) : out_(out), options_(options) {}

  void Line(std::string_view text, Tone tone = kPlain) { Labelled(text, tone, ""); }
  void Labelled(std::string_view label, Tone tone, std::string_view text);
  // A blank line, unless the last was one.
  void BlankLine();
  // Says how many findings and errors did not fit, if any.
  void Omitted(size_t count);

  // The blamed frame after a label such as "made in", then up to `callers` more with library frames folded;
  // or with --all, every frame. A framework's blocks come from no call that is worth naming.
  void Stack(std::string_view label, const AttributedStack& stack, size_t callers,
             const KindInfo* kind = nullptr);

  const RenderOptions& options() const { return options_; }
  size_t lines() const { return lines_; }

 private:
  std::ostream& out_;
  const RenderOptions& options_;
  size_t lines_ = 0;
  bool blank_ = true;
};

}  // namespace cudaledger::analyzer
