// The view that `watch` shows.
#pragma once

#include "analyzer/render/options.h"

namespace cudaledger::analyzer {

// A size of 0 is no limit.
struct Viewport {
  size_t columns = 0;
  size_t rows = 0;
  bool ascii = false;
};

// `awaited` is shown if the report has no process.
void RenderLiveView(const Report& report, std::string_view awaited, const RenderOptions& options,
                    const Viewport& viewport, std::ostream& out);

}  // namespace cudaledger::analyzer
