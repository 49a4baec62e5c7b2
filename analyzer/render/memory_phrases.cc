// Names the large parts of a total, and sums the rest.
#include "analyzer/render/memory_phrases.h"

#include <fmt/format.h>

#include <tuple>

#include "analyzer/render/growth_phrases.h"
#include "analyzer/render/phrases.h"
#include "analyzer/render/pool_phrases.h"

namespace cudaledger::analyzer {
namespace {

// Parts that are less than this share of the total are not worth naming.
constexpr double kSlightPart = 0.01;

// What libraries keep for themselves on a device, outside the caches that can be seen into.
MemoryPart KeptOn(const Process& process, int device) {
  MemoryPart kept;
  std::set<std::string_view> keepers;
  for (const Site& site : process.sites) {
    if (site.status != Status::kHeld || site.IsFinding() || site.serves_pool || site.device != device ||
        !site.kind->Is(kOnDevice | kLibraryHandle) || site.totals.footprint == 0)
      continue;
    kept.bytes += static_cast<double>(site.totals.footprint);
    keepers.insert(site.held_by.name);
  }
  kept.words = fmt::format("kept by {}", keepers.size() == 1 ? *keepers.begin() : "libraries");
  return kept;
}

// The caches and what libraries keep are taken out of the buffers. After attaching, a cache may also lie in
// what was there before.
std::vector<MemoryPart> PartsOf(const Process& process, const MemoryBreakdown& memory) {
  const auto bytes_of = [&](Component::Type type) {
    const Component* component = memory.Find(type);
    return component == nullptr ? 0 : component->bytes;
  };
  double buffers = bytes_of(Component::kTracked);
  double older = bytes_of(Component::kBeforeAttaching);
  std::vector<MemoryPart> parts;
  const auto take = [&](MemoryPart part) {
    part.bytes = std::min(part.bytes, buffers + older);
    older -= std::max(part.bytes - buffers, 0.0);
    buffers = std::max(buffers - part.bytes, 0.0);
    parts.push_back(std::move(part));
  };
  if (memory.device >= 0) {
    for (const Pool& pool : process.pools) {
      if (pool.blocks != nullptr && pool.device == memory.device)
        std::ranges::for_each(PartsOf(process, pool, memory.last), take);
    }
    take(KeptOn(process, memory.device));
  }
  for (const Component& component : memory.components) {
    if (component.type == Component::kUnexplained) continue;
    const double bytes = component.type == Component::kTracked           ? buffers
                         : component.type == Component::kBeforeAttaching ? older
                                                                         : component.bytes;
    parts.push_back({bytes, std::string(WordsFor(component)), false, component.estimated});
  }
  return parts;
}

// The parts are of `whole`. What they leave of it is called "other".
std::string List(const std::vector<MemoryPart>& parts, double whole) {
  std::vector<std::string> named;
  double left = whole;
  for (const MemoryPart& part : parts) {
    if (part.bytes <= (part.always_named ? 0 : whole * kSlightPart)) continue;
    named.push_back(
        fmt::format("{}{} {}", part.estimated ? "about " : "", SignedSize(part.bytes), part.words));
    left -= part.bytes;
  }
  if (left > whole * kSlightPart) named.push_back(SignedSize(left) + " other");
  return named.empty() ? "" : fmt::format(": {}", fmt::join(named, ", "));
}

std::string Total(const MemoryBreakdown& memory) {
  return SignedSize(memory.bytes) + (memory.measured ? "" : " or more (NVML has no figure)");
}

MemoryLine LineOfUse(const Process& process, const MemoryBreakdown& memory) {
  return {NameOf(memory), Total(memory) + List(PartsOf(process, memory), memory.bytes)};
}

MemoryLine LineOfGrowth(const MemoryBreakdown& memory) {
  std::vector<MemoryPart> parts;
  for (const Component& component : memory.components)
    parts.push_back({component.part_of_growth, std::string(WordsFor(component)), false, component.estimated});
  return {NameOf(memory),
          fmt::format("{}, after a rise of {} since {}{}", Total(memory), SignedSize(memory.growth),
                      Duration(memory.first_us), List(parts, memory.growth))};
}

bool GrowsWithoutFinding(const Process& process, const MemoryBreakdown& memory) {
  return memory.growth > 0 && std::ranges::any_of(process.diagnosis.causes, [&](const Cause& cause) {
           return cause.device == memory.device && cause.type != Cause::kSites &&
                  cause.type != Cause::kDescriptors && cause.type <= Cause::kScattered;
         });
}

// That of the first finding or failure, or that rose; otherwise the fullest device's. A finding that has no
// size of its own may also show in the host's growth alone.
const MemoryBreakdown* MainMemory(const Process& process) {
  std::optional<int> wanted;
  if (const std::optional<PastRise>& rise = process.diagnosis.past_rise; rise && rise->unsettled)
    wanted = rise->device;
  if (!process.errors.empty() && process.errors.front().device >= 0) wanted = process.errors.front().device;
  if (const auto& lines = process.findings.empty() ? process.risen : process.findings; !lines.empty()) {
    const Site& site = process.MainSite(lines.front());
    const Cost& side_effects = lines.front().growth.side_effects;
    const bool shows_on_host =
        side_effects.host > side_effects.device + lines.front().growth.bytes_per_second;
    if (site.kind->Is(kOnHost | kSampled) || shows_on_host) {
      wanted = -1;
    } else if (site.device >= 0) {
      wanted = site.device;
    }
  }
  const auto main = std::ranges::max_element(process.memory, {}, [&](const MemoryBreakdown& memory) {
    return std::tuple(memory.device == wanted, memory.device >= 0, memory.bytes);
  });
  return main == process.memory.end() || main->bytes == 0 ? nullptr : &*main;
}

// A short run has too few samples for a total, but its largest cache is known.
std::vector<MemoryLine> LineOfCache(const Process& process) {
  const auto peak = [](const Pool& pool) { return pool.peak ? pool.peak->bytes : 0; };
  const auto pool = std::ranges::max_element(process.pools, {}, peak);
  if (pool == process.pools.end() || peak(*pool) == 0) return {};
  return {{fmt::format("Device {}", pool->device), DescribePool(process, *pool)}};
}

}  // namespace

std::vector<MemoryLine> MemoryLines(const Process& process) {
  if (process.diagnosis.causes.front().type == Cause::kTooShort) return LineOfCache(process);
  const MemoryBreakdown* main = MainMemory(process);
  const bool has_answer_elsewhere =
      process.findings.empty() && std::ranges::any_of(process.memory, [&](const MemoryBreakdown& memory) {
        return GrowsWithoutFinding(process, memory);
      });
  std::vector<MemoryLine> lines;
  for (const MemoryBreakdown& memory : process.memory) {
    if (GrowsWithoutFinding(process, memory)) {
      lines.push_back(LineOfGrowth(memory));
    } else if (&memory == main && !has_answer_elsewhere) {
      lines.push_back(LineOfUse(process, memory));
    }
  }
  return lines;
}

std::string NameOf(const MemoryBreakdown& memory) {
  return memory.device < 0 ? "Host" : fmt::format("Device {}", memory.device);
}

std::string_view WordsFor(const Component& component) {
  // In the order of Component::Type.
  static constexpr std::string_view kWords[] = {"from before the first CUDA call",
                                                "from before attaching",
                                                "in buffers",
                                                "for contexts",
                                                "free in CUDA's pools",
                                                "for kernels' stacks",
                                                "for rounding",
                                                "for streams and events",
                                                "in managed buffers",
                                                "in the heap",
                                                "freed but kept by malloc",
                                                "in step with the findings",
                                                "unexplained"};
  static_assert(std::size(kWords) == std::size(Component::kNames));
  return kWords[component.type];
}

}  // namespace cudaledger::analyzer
