// The runtime refuses a release in a stream callback, and once it has shut down at exit. A call that got
// past it is in one of the ledger's stacks.
#include "analyzer/findings/unseen_releases.h"

#include "analyzer/attribution/frame_category.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kMaxFindingsSearched = 32;
constexpr std::string_view kCallbackCalls = "cudaStreamAddCallback cudaLaunchHostFunc cudaGraphAddHostNode";

// What a ledger's stacks show of one binary.
struct Seen {
  Binary* binary = nullptr;
  std::set<uint64_t> offsets;
};

Seen SeenOf(const Ledger& ledger, const StackReader& stacks, const Module* wanted) {
  Seen seen;
  ledger.frames.ForEach([&](uint32_t, const format::Frame& frame) {
    if (frame.IsPython() || stacks.BinaryOf(frame) != wanted) return;
    seen.binary = stacks.BinaryOf(frame);
    seen.offsets.insert(frame.offset);
  });
  return seen;
}

bool WasReached(const Seen& seen, CallSite site, std::string_view name) {
  if (!site.tail_call) return seen.offsets.contains(site.offset);
  return std::ranges::any_of(seen.offsets, [&](uint64_t offset) {
    const char* symbol = seen.binary->SymbolAt(offset);
    return symbol != nullptr && symbol == name;
  });
}

bool IsInDestructor(const AttributedStack& stack) {
  return std::ranges::any_of(stack.frames, [](const Frame* frame) {
    return frame->function.starts_with('~') || frame->function.find("::~") != std::string::npos;
  });
}

// The binary into which the runtime that made the site's handles is linked; null if that is the shared one.
const Module* WithStaticRuntime(const Site& site) {
  const AttributedStack& stack = site.stack;
  if (!stack.through_runtime || stack.frames.empty() || stack.library != nullptr) return nullptr;
  return FindLibrary(stack.frames.front()->module->name(), Library::kRuntime) != nullptr
             ? nullptr
             : stack.frames.front()->module;
}

}  // namespace

const std::vector<UnseenReleases::Call>& UnseenReleases::CallsOf(Binary& binary, std::string_view name) {
  const auto [known, fresh] = calls_.try_emplace({&binary, std::string(name)});
  if (!fresh) return known->second;
  for (const CallSite site : FindCallsOf(binary.opened_files(), name)) {
    AttributedStack stack;
    stack.api = name;
    std::vector<Frame>& frames = binary.FramesAt(site.offset);
    if (frames.back().function.empty() || Categorize(frames.back(), {}) == FrameCategory::kCudaRuntime)
      continue;
    for (const Frame& frame : frames) stack.frames.push_back(&frame);
    while (stack.blame + 1 < frames.size() && Categorize(frames[stack.blame], {}) != FrameCategory::kUser)
      ++stack.blame;
    known->second.push_back({site, std::move(stack)});
  }
  return known->second;
}

void UnseenReleases::Find(const Ledger& ledger, const StackReader& stacks,
                          const std::vector<Finding>& findings, Process& process) {
  std::map<const Module*, Seen> seen_by_binary;
  for (const Finding& finding : std::span(findings).first(std::min(findings.size(), kMaxFindingsSearched))) {
    Site& site = process.sites.at(finding.sites.front());
    const Module* binary = WithStaticRuntime(site);
    if (binary == nullptr || site.status != Status::kUnreleased || site.kind->runtime_release == nullptr)
      continue;
    Seen& seen = seen_by_binary[binary];
    if (seen.binary == nullptr) seen = SeenOf(ledger, stacks, binary);
    if (seen.binary == nullptr) continue;

    const bool has_callbacks =
        AnyWord(kCallbackCalls, [&](std::string_view name) { return !CallsOf(*seen.binary, name).empty(); });
    AnyWord(site.kind->runtime_release, [&](std::string_view name) {
      if (!name.starts_with("cuda")) return false;
      for (const Call& call : CallsOf(*seen.binary, name)) {
        const bool at_exit = process.state == State::kExited && IsInDestructor(call.stack);
        if (!(has_callbacks || at_exit) || WasReached(seen, call.site, name)) continue;
        site.unseen_release = std::make_shared<UnseenRelease>(
            UnseenRelease{has_callbacks ? UnseenRelease::kCallback : UnseenRelease::kShutdown, call.stack});
        return true;
      }
      return false;
    });
  }
}

}  // namespace cudaledger::analyzer
