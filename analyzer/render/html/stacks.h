// The HTML report's stacks, as one prefix tree over a table of frames.
#pragma once

#include "analyzer/render/json/values.h"
#include "analyzer/render/options.h"

namespace cudaledger::analyzer {

class HtmlStacks {
 public:
  explicit HtmlStacks(bool with_source) : with_source_(with_source) {}

  // {title, api, node, blame, cut}: the innermost frame's node or -1, and how many frames lie inside the
  // blamed.
  json::Json Add(const Process& process, const AttributedStack& stack, const std::string& title);

  // Each is {name, place, path, fold, source}.
  const json::Json& frames() const { return frames_; }
  // Two numbers for each: the caller's node or -1, and the frame.
  const std::vector<int>& nodes() const { return nodes_; }

 private:
  int NumberOf(const Process& process, SourceReader& sources, const Frame& frame);

  const bool with_source_;
  json::Json frames_ = json::Json::array();
  std::vector<int> nodes_;
  absl::flat_hash_map<const Frame*, int> frame_numbers_;
  absl::flat_hash_map<std::string, int> frames_by_text_;
  absl::flat_hash_map<std::pair<int, int>, int> node_numbers_;
};

// One process's part of the data that the report's scripts draw.
json::Json HtmlProcess(const Process& process, const RenderOptions& options, HtmlStacks& stacks);

}  // namespace cudaledger::analyzer
