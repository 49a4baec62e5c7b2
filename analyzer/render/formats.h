// The report's formats. Each has a file of its own.
#pragma once

#include <optional>
#include <ostream>

#include "analyzer/model/report.h"

namespace cudaledger::analyzer {

struct RenderOptions {
  std::optional<size_t> top;
  bool all = false;
  bool list = false;
  bool colour = false;
  bool by_count = false;
  bool source = false;
  std::vector<std::string> fail_on = {};
};

void RenderText(const Report& report, const RenderOptions& options, std::ostream& out);
void RenderJson(const Report& report, const RenderOptions& options, std::ostream& out);
void RenderHtml(const Report& report, const RenderOptions& options, std::ostream& out);
void RenderPprof(const Report& report, const RenderOptions& options, std::ostream& out);
void RenderFolded(const Report& report, const RenderOptions& options, std::ostream& out);
void RenderTrace(const Report& report, const RenderOptions& options, std::ostream& out);
void RenderJunit(const Report& report, const RenderOptions& options, std::ostream& out);
void RenderPrometheus(const Report& report, const RenderOptions& options, std::ostream& out);
// Rules that hide the report's findings.
void RenderSuppressions(const Report& report, const RenderOptions& options, std::ostream& out);

struct Format {
  // With kNoVerdict, its viewers would not show that tracking was incomplete.
  enum Trait : uint8_t { kBinary = 1, kNoVerdict = 2, kDrawsCourses = 4 };
  bool Is(Trait trait) const { return (traits & trait) != 0; }

  const char* name;
  void (*render)(const Report&, const RenderOptions&, std::ostream&);
  unsigned traits = 0;
};
inline constexpr Format kFormats[] = {
    {"text", RenderText},
    {"json", RenderJson},
    {"html", RenderHtml, Format::kDrawsCourses},
    {"pprof", RenderPprof, Format::kBinary | Format::kNoVerdict},
    {"folded", RenderFolded, Format::kNoVerdict},
    {"trace", RenderTrace},
    {"junit", RenderJunit},
    {"prometheus", RenderPrometheus},
};

}  // namespace cudaledger::analyzer
