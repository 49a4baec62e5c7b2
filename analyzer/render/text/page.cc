// Writes lines, with colour if asked, and folds stacks.
#include "analyzer/render/text/page.h"

#include <fmt/format.h>

#include "analyzer/render/phrases.h"

namespace cudaledger::analyzer {
namespace {

constexpr const char* kColours[] = {"", "1;31", "1;33", "1;32", "1", "2"};
constexpr size_t kWidestColumn = 56;
// Without names the blamed frame is a guess, and the runtime's own frames may come first.
constexpr size_t kNamelessCallers = 6;

struct StackRow {
  std::string label;
  std::string left;
  std::string right = {};
  Page::Tone tone = Page::kPlain;
};

StackRow FrameRow(const Frame& frame) { return {"from", FrameName(frame), FramePlace(frame)}; }
StackRow OmissionRow(const std::string& text) { return {"", "... " + text, "", Page::kFaint}; }

// Where symbols do not show the runtime's call, this names the one that most often lies behind the driver's.
std::string CallOf(const AttributedStack& stack) {
  const std::string& api = stack.api;
  if (!stack.through_runtime || api != stack.hooked_api || !stack.release.empty()) return api;
  static constexpr std::pair<std::string_view, std::string_view> kRenamed[] = {
      {"cuMemAlloc", "cudaMalloc"},
      {"cuMemAllocPitch", "cudaMallocPitch"},
      {"cuMemAllocManaged", "cudaMallocManaged"},
      {"cuMemAllocAsync", "cudaMallocAsync"},
      {"cuMemHostAlloc", "cudaHostAlloc"},
      {"cuMemHostRegister", "cudaHostRegister"},
      {"cuMemFree", "cudaFree"},
      {"cuMemFreeHost", "cudaFreeHost"},
      {"cuArray3DCreate", "cudaMallocArray"}};
  for (const auto& [driver, runtime] : kRenamed) {
    if (api == driver) return fmt::format("{}, probably from {}", api, runtime);
  }
  const bool same_name =
      api.starts_with("cuEvent") || api.starts_with("cuStream") || api.starts_with("cuGraph");
  return api + (same_name ? ", probably from cuda" + api.substr(2) : ", through the runtime");
}

// The way from the blamed frame to CUDA, if it leads through a library without debug info.
std::string Via(const AttributedStack& stack) {
  for (size_t i = stack.blame; i-- > stack.runtime_frames;) {
    const Frame& frame = *stack.frames[i];
    if (!frame.IsUserCode()) continue;
    return fmt::format("in {}{}{}", frame.module->title(), frame.function.empty() ? "" : ", entered at ",
                       frame.function);
  }
  if (!IsPython(*stack.Blamed())) return "";
  // From Python, the innermost line of a package.
  std::vector<const Frame*> packages;
  for (size_t i = stack.runtime_frames; i < stack.blame; ++i) {
    if (!stack.frames[i]->package.empty()) packages.push_back(stack.frames[i]);
  }
  if (packages.empty()) return "";
  const auto line = std::ranges::find_if(packages, [](const Frame* frame) { return IsPython(*frame); });
  if (line == packages.end()) return fmt::format("in {}", packages.back()->package);
  // A library on top of the framework says more than the framework's own lines do.
  const auto above = std::find_if(line, packages.end(), [&](const Frame* frame) {
    return IsPython(*frame) && frame->package != packages.front()->package;
  });
  const Frame& shown = **(above != packages.end() ? above : line);
  return fmt::format("in {}, {}:{}", shown.package, FileName(shown.file), shown.line);
}

// The first few packages, or without Python the first frame's owner.
std::string Owners(std::span<const Frame* const> folded) {
  constexpr size_t kMaxNamed = 3;
  std::vector<std::string_view> owners;
  for (const Frame* frame : folded) {
    if (!IsPython(*frame)) continue;
    const std::string_view owner = frame->category_name;
    if (std::ranges::count(owners, owner) != 0) continue;
    if (owners.size() == kMaxNamed) return fmt::format("{} and others", fmt::join(owners, ", "));
    owners.push_back(owner);
  }
  return owners.empty() ? std::string(folded.front()->category_name)
                        : fmt::format("{}", fmt::join(owners, ", "));
}

// However deep an extension's stack is, the Python line that led there is shown.
void AddRest(const AttributedStack& stack, std::span<const Frame* const> rest, std::vector<StackRow>& rows) {
  const auto is_line = [](const Frame* frame) { return IsPython(*frame) && frame->IsUserCode(); };
  const auto line = std::ranges::find_if(rest, is_line);
  const bool first = line != rest.end() && *line == *std::ranges::find_if(stack.frames, is_line);
  const size_t hidden = first ? static_cast<size_t>(line - rest.begin()) : rest.size();
  if (hidden != 0) rows.push_back(OmissionRow(Count(hidden, "more frame")));
  if (first) rows.push_back(FrameRow(**line));
}

void AddCallers(const AttributedStack& stack, size_t most, std::vector<StackRow>& rows) {
  std::span<const Frame* const> callers = std::span(stack.frames).subspan(stack.blame + 1);
  // What ran a notebook's cell is of no interest.
  const auto is_cell = [](const Frame* frame) {
    return !frame->cell.empty() && frame->function == "<module>";
  };
  if (is_cell(stack.Blamed())) return;
  if (const auto cell = std::ranges::find_if(callers, is_cell); cell != callers.end())
    callers = {callers.begin(), cell + 1};
  // Start-up code says nothing.
  while (!callers.empty() && !stack.cut && !callers.back()->IsUserCode())
    callers = callers.first(callers.size() - 1);
  for (size_t shown = 0; !callers.empty(); ++shown) {
    if (shown == most && callers.size() > 1) return AddRest(stack, callers, rows);
    const auto end = std::ranges::find_if(callers, [&](const Frame* frame) { return frame->IsUserCode(); });
    const auto folded = static_cast<size_t>(end - callers.begin());
    rows.push_back(folded == 0
                       ? FrameRow(*callers.front())
                       : OmissionRow(Count(folded, "frame") + " in " + Owners(callers.first(folded))));
    callers = callers.subspan(std::max<size_t>(folded, 1));
  }
}

}  // namespace

void Page::Labelled(std::string_view label, Tone tone, std::string_view text) {
  if (options_.colour && tone != kPlain) {
    out_ << "\x1b[" << kColours[tone] << 'm' << Printable(label) << "\x1b[0m";
  } else {
    out_ << Printable(label);
  }
  out_ << Printable(text) << '\n';
  ++lines_;
  blank_ = label.empty() && text.empty();
}

void Page::BlankLine() {
  if (!blank_) Line("");
}

void Page::Omitted(size_t count) {
  if (count == 0) return;
  Line(fmt::format("... and {} more, which {} shows.", Number(count),
                   options_.top ? "a higher --top" : "--all"),
       kFaint);
}

void Page::Stack(std::string_view label, const AttributedStack& stack, size_t callers, const KindInfo* kind) {
  const Frame* blamed = stack.Blamed();
  if (blamed == nullptr) return Line(fmt::format("  {}  {}, with no stack", label, stack.api));
  std::vector<std::string> details;
  if (!stack.api.empty() && (kind == nullptr || kind->pool == nullptr))
    details.push_back("by " + CallOf(stack));
  if (std::string via = Via(stack); !via.empty()) details.push_back(std::move(via));
  std::string place = FramePlace(*blamed);
  if (!details.empty()) place += fmt::format("{}({})", place.empty() ? "" : "  ", fmt::join(details, " "));

  std::vector<StackRow> rows{{std::string(label), FrameName(*blamed), place, kStrong}};
  if (!blamed->cell_source.empty()) rows.push_back({"", "  " + blamed->cell_source});
  if (options_.all) {
    for (size_t i = 0; i < stack.frames.size(); ++i) {
      rows.emplace_back(FrameRow(*stack.frames[i])).label = fmt::format("#{}", i);
      if (stack.cut && i + 1 == stack.cut_after)
        rows.push_back(OmissionRow("more frames; raise --depth to keep them"));
    }
  } else if (callers != 0) {
    AddCallers(stack, blamed->function.empty() ? std::max(callers, kNamelessCallers) : callers, rows);
  }

  size_t column = 0;
  for (const StackRow& row : rows) {
    if (!row.right.empty() && row.left.size() <= kWidestColumn) column = std::max(column, row.left.size());
  }
  for (const StackRow& row : rows) {
    const std::string text =
        row.right.empty() ? row.left : fmt::format("{:<{}}  {}", row.left, column, row.right);
    Line(fmt::format("  {:>{}}  {}", row.label, label.size(), text), row.tone);
  }
}

}  // namespace cudaledger::analyzer
