// Keeps the records of one site few, however many variables hold its handles.
#include "preload/holders/publish.h"

#include <tuple>

#include "preload/elf/object_list.h"
#include "preload/holders/heap/heap_record.h"

namespace cudaledger::preload::holders {
namespace {

using format::Holding;

constexpr size_t kMaxHoldingsOfSite = 48;

// Some of a site's handles with one holder, in one variable or a run of neighbouring ones.
struct Share {
  format::SiteId site;
  uint32_t holder;
  uint64_t variable;
  uint64_t last_variable;
  uint64_t count;
  uint64_t bytes;
};

// Only the analyzer knows where a variable ends, and each word of an array would otherwise be a record.
std::span<Share> JoinNeighbours(std::span<Share> shares) {
  for (uint64_t gap = 0; gap < UINT32_MAX && (gap == 0 || shares.size() > kMaxHoldingsOfSite);
       gap = std::max<uint64_t>(2 * gap, 8)) {
    size_t count = 0;
    for (const Share share : shares) {
      Share* last = count == 0 ? nullptr : &shares[count - 1];
      if (last != nullptr && last->holder == share.holder && share.variable - last->last_variable <= gap) {
        *last = {share.site,
                 share.holder,
                 last->variable,
                 share.last_variable,
                 last->count + share.count,
                 last->bytes + share.bytes};
      } else {
        shares[count++] = share;
      }
    }
    shares = shares.first(count);
  }
  return shares;
}

class Publisher {
 public:
  Publisher(Ledger& ledger, const format::Search& search, Results& results)
      : ledger_(ledger), search_(search), results_(results) {}

  bool AddSite(std::span<Share> shares) {
    uint64_t count = 0;
    for (const Share& share : shares) count += share.count;
    const uint64_t earlier = ledger_.holdings.CountAtLastSearch(shares.front().site);
    // By its end a program has often let go of what piled up, and the earlier answer is the one that matters.
    const bool any_lost = std::ranges::count(shares, Holding::kNothing, &Share::holder) != 0;
    if (search_.trigger == format::Search::kExit && 2 * count < earlier && !any_lost) return true;
    if (shares.back().holder == Holding::kUndecided) return true;

    shares = JoinNeighbours(shares);
    std::ranges::sort(shares, std::greater(), [](const Share& share) {
      return std::tuple(share.holder <= Holding::kNothing, share.bytes, share.count);
    });
    for (const Share& share : shares.subspan(std::min(shares.size(), kMaxHoldingsOfSite + 1))) {
      Share& rest = shares[kMaxHoldingsOfSite];
      rest = {share.site, Holding::kElsewhere, 0, 0, rest.count + share.count, rest.bytes + share.bytes};
    }
    return std::ranges::all_of(shares.first(std::min(shares.size(), kMaxHoldingsOfSite + 1)),
                               [&](const Share& share) { return ledger_.holdings.Add(Describe(share)); });
  }

 private:
  format::StackId StackOf(std::span<const uintptr_t> addresses) {
    const std::span<const uintptr_t> known(addresses.begin(), std::ranges::find(addresses, 0));
    return ledger_.stacks.Intern({known, {}, false, false, {}, false}, known.size(), epoch_);
  }

  format::StackId Variable(const Holder& holder, uintptr_t variable) {
    if (holder.type == Holding::kGlobal) return StackOf({&variable, 1});
    if (holder.code[0] == 0) return {};
    format::Frame frame = ledger_.stacks.At(holder.code[0], epoch_);
    frame.offset = Holding::kThreadLocalOffset | variable;
    return ledger_.stacks.Intern({&frame, 1});
  }

  Holding Describe(const Share& share) {
    Holding holding{};
    holding.site = share.site;
    holding.time_us = search_.time_us;
    holding.count = share.count;
    holding.bytes = share.bytes;
    holding.type = static_cast<Holding::Type>(share.holder);
    if (share.holder < Results::kFirstHolder) return holding;

    const Holder& holder = results_.holders[share.holder];
    holding.type = holder.type;
    holding.cause = holder.cause;
    holding.in_buffer = holder.buffer_site != 0;
    holding.name = ledger_.strings.Intern(holder.name.view());
    holding.file = ledger_.strings.Intern(holder.file.view());
    holding.container = ledger_.strings.Intern(holder.container.view());
    holding.container_size = holder.container_size;
    const bool is_variable = holder.type == Holding::kGlobal || holder.type == Holding::kThreadLocal;
    holding.root = is_variable ? Variable(holder, share.variable) : StackOf(holder.code);
    if (share.last_variable != share.variable) holding.last_root = Variable(holder, share.last_variable);
    if (holder.buffer_site != 0 && holder.buffer_site < ledger_.sites.end())
      holding.block = ledger_.sites[holder.buffer_site].stack;
    if (holder.block_origin != 0 && holder.block_origin < heap_record.origins.end())
      holding.block = StackOf(heap_record.origins[holder.block_origin]);
    return holding;
  }

  Ledger& ledger_;
  const format::Search& search_;
  Results& results_;
  const uint64_t epoch_ = UnloadEpoch::Refresh();
};

}  // namespace

bool PublishHoldings(Ledger& ledger, const format::Search& search, std::span<const Target> targets,
                     Results& results) {
  bool whole = true;
  PrivateVector<Share> shares;
  for (size_t number = 0; number < targets.size(); ++number) {
    const Target& target = targets[number];
    Answer answer = results.answers()[number];
    if (answer.holder == Holding::kNothing &&
        !ledger.holdings.AddLost(target.site, {0, target.slot, target.value, target.time_and_flag})) {
      whole = false;
      answer = {};
    }
    // A copy that crashed may have written anything.
    if (answer.holder >= Results::kMaxHolders) answer = {};
    whole &= shares.Push({target.site, answer.holder, answer.variable, answer.variable, 1, target.bytes});
  }
  for (uint32_t number = Results::kFirstHolder;
       number < std::min(Results::kFirstHolder + results.added, Results::kMaxHolders); ++number) {
    if (const Holder& holder = results.holders[number]; holder.older_count != 0)
      whole &= shares.Push({{}, number, 0, 0, holder.older_count, holder.older_bytes});
  }
  std::ranges::sort(shares, {},
                    [](const Share& share) { return std::tuple(share.site, share.holder, share.variable); });
  Publisher publisher(ledger, search, results);
  for (Share* first = shares.begin(); first != shares.end();) {
    Share* end =
        std::find_if(first, shares.end(), [&](const Share& share) { return share.site != first->site; });
    whole &= publisher.AddSite({std::exchange(first, end), end});
  }
  shares.Free();
  return whole;
}

}  // namespace cudaledger::preload::holders
