// Stores each frame and each path once, however many sites and ranks share it.
#include "analyzer/render/html/stacks.h"

#include "analyzer/render/phrases.h"

namespace cudaledger::analyzer {

int HtmlStacks::NumberOf(const Process& process, SourceReader& sources, const Frame& frame) {
  const auto [known, fresh] = frame_numbers_.try_emplace(&frame);
  if (!fresh) return known->second;
  json::Json entry{{"name", Printable(FrameName(frame))},
                   {"place", Printable(FramePlace(frame))},
                   {"path", Printable(frame.file.empty() ? frame.module->path : frame.file)},
                   {"fold", Printable(frame.category_name)}};
  const auto [same, unseen] =
      frames_by_text_.try_emplace(json::Dump(entry), static_cast<int>(frames_.size()));
  if (!unseen) return known->second = same->second;
  const bool quoted = with_source_ && frame.IsUserCode();
  if (const auto excerpt = quoted ? sources.Around(frame, process.start_unix_us) : std::nullopt) {
    entry["source"] = {{"first", excerpt->first_line},
                       {"line", frame.line},
                       {"lines", json::Array(excerpt->lines, Printable)}};
  }
  if (quoted && !frame.cell_source.empty())
    entry["source"] = {
        {"first", frame.line}, {"line", frame.line}, {"lines", {Printable(frame.cell_source)}}};
  frames_.push_back(std::move(entry));
  return known->second = same->second;
}

json::Json HtmlStacks::Add(const Process& process, const AttributedStack& stack, const std::string& title) {
  const std::span<const Frame* const> callers = CallersOf(stack);
  int node = -1;
  for (auto frame = callers.rbegin(); frame != callers.rend(); ++frame) {
    const std::pair key(node, NumberOf(process, *stack.sources, **frame));
    const auto [entry, fresh] = node_numbers_.try_emplace(key, static_cast<int>(nodes_.size() / 2));
    if (fresh) nodes_.insert(nodes_.end(), {key.first, key.second});
    node = entry->second;
  }
  return {{"title", Printable(title)},
          {"api", Printable(stack.api)},
          {"node", node},
          {"blame", stack.blame - (stack.frames.size() - callers.size())},
          {"cut", stack.cut}};
}

}  // namespace cudaledger::analyzer
