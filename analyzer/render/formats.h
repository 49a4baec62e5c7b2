// The report's formats. Each has a file of its own.
#pragma once

#include <optional>
#include <ostream>

#include "analyzer/findings/report.h"

namespace cudaledger {

struct RenderOptions {
  std::optional<size_t> top;
  bool all = false;
  bool list = false;
  bool colour = false;
};

void RenderText(const Report& report, const RenderOptions& options, std::ostream& out);
void RenderJson(const Report& report, const RenderOptions& options, std::ostream& out);
// Rules that hide the report's findings.
void RenderSuppressions(const Report& report, const RenderOptions& options, std::ostream& out);

struct Format {
  const char* name;
  void (*render)(const Report&, const RenderOptions&, std::ostream&);
};
inline constexpr Format kFormats[] = {{"text", RenderText}, {"json", RenderJson}};

}  // namespace cudaledger
