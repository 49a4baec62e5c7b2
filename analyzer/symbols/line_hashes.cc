// From its highest byte, a hash holds: the line's text (two bytes); its text without numbers; the two lines
// before and the two after it; and which of the file's lines with all of these alike it is.
#include "analyzer/symbols/line_hashes.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "format/checksum.h"

namespace cudaledger::analyzer {
namespace {

constexpr uint64_t kTextBits = 0xFFFF'FF00'0000'0000;
constexpr uint64_t kWithoutNumbersBits = 0x0000'FF00'0000'0000;
constexpr uint64_t kNextNeighbourBits = 0x0000'0000'FFFF'0000;
constexpr uint64_t kNeighbourBits = 0x0000'00FF'FFFF'FF00;
constexpr uint64_t kMaxRepeats = 0xFF;
// Where a hash has each neighbour.
constexpr unsigned kSecondBefore = 32, kBefore = 24, kAfter = 16, kSecondAfter = 8;
// A neighbour has only eight bits, so one that is further away than this may well match by chance.
constexpr int kReach = 16;

uint64_t TopBits(std::string_view text, int bits) {
  return format::Mix(format::MixText(0, text), 0) >> (64 - bits);
}

std::string WithoutSpaces(std::string line) {
  std::erase_if(line, [](char c) { return absl::ascii_isspace(static_cast<unsigned char>(c)); });
  return line;
}

// The digits in a name, as in buffer2, are no number.
std::string WithoutNumbers(std::string_view line) {
  std::string rest;
  bool in_word = false, in_number = false;
  for (const char c : line) {
    const bool of_word = absl::ascii_isalnum(static_cast<unsigned char>(c)) || c == '_';
    in_number = of_word && (in_word ? in_number : absl::ascii_isdigit(static_cast<unsigned char>(c)));
    in_word = of_word;
    if (!in_number) rest += c;
  }
  return rest;
}

int SharedNeighbours(uint64_t difference) {
  int shared = 0;
  for (const unsigned shift : {kSecondBefore, kBefore, kAfter, kSecondAfter})
    shared += (difference >> shift & 0xFF) == 0 ? 1 : 0;
  return shared;
}

}  // namespace

LineHashes::LineHashes(const std::vector<std::string>& lines) : hashes_(lines.size()) {
  std::vector<uint64_t> as_neighbours(2);
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string text = WithoutSpaces(lines[i]);
    if (text.empty()) continue;
    const auto is_of_word = [](char c) { return absl::ascii_isalnum(static_cast<unsigned char>(c)); };
    written_.push_back({static_cast<int>(i + 1), std::ranges::any_of(text, is_of_word)});
    as_neighbours.push_back(TopBits(text, 8));
    hashes_[i] = TopBits(text, 16) << 8U | TopBits(WithoutNumbers(text), 8);
  }
  as_neighbours.resize(as_neighbours.size() + 2);
  absl::flat_hash_map<uint64_t, uint64_t> repeats;
  for (size_t i = 0; i < written_.size(); ++i) {
    uint64_t& hash = hashes_[static_cast<size_t>(written_[i].line) - 1];
    for (const size_t neighbour : {i, i + 1, i + 3, i + 4}) hash = hash << 8U | as_neighbours[neighbour];
    const uint64_t repeat = std::min(++repeats[hash], kMaxRepeats);
    hash = hash << 8U | repeat;
  }
}

uint64_t LineHashes::At(int line) const {
  return line > 0 && static_cast<size_t>(line) <= hashes_.size() ? hashes_[static_cast<size_t>(line) - 1] : 0;
}

struct LineHashes::Fit {
  std::pair<int, int> Rank() const { return {neighbours, -inserted}; }

  int neighbours = 0;
  int inserted = 0;  // The lines that have come between them.
  bool has_word = false;
};

// Whether `written_[index]` is the neighbour that `hash` has at `shift`. Beyond the file, neighbours are 0.
bool LineHashes::HasText(int index, uint64_t hash, unsigned shift) const {
  const bool inside = index >= 0 && index < std::ssize(written_);
  return (inside ? At(written_[static_cast<size_t>(index)].line) >> 56U : 0) == (hash >> shift & 0xFF);
}

// Looks for the two neighbours before (`step` is -1) or after (1) a line, past what was inserted.
void LineHashes::AddSide(Fit& fit, uint64_t hash, int index, int step) const {
  const unsigned first = step < 0 ? kBefore : kAfter, second = step < 0 ? kSecondBefore : kSecondAfter;
  const int size = static_cast<int>(written_.size());
  const auto has_word = [&](int at) {
    return at >= 0 && at < size && written_[static_cast<size_t>(at)].has_word;
  };
  Fit best;
  const auto take = [&](const Fit& side) {
    if (side.Rank() > best.Rank()) best = side;
  };
  for (int at = index + step, passed = 0; at >= -2 && at < size + 2; at += step, ++passed) {
    if (passed >= kReach && best.neighbours == 2) break;
    if (passed < kReach && HasText(at, hash, second)) take({1, std::max(passed - 1, 0), has_word(at)});
    if (!HasText(at, hash, first)) continue;
    if (passed < kReach) take({1, passed, has_word(at)});
    // The two in a row are no chance, however far away.
    for (int more = 0; more < std::max(kReach - passed, 1); ++more) {
      const int next = at + step * (more + 1);
      if (HasText(next, hash, second)) take({2, passed + more, has_word(at) || has_word(next)});
    }
  }
  fit = {fit.neighbours + best.neighbours, fit.inserted + best.inserted, fit.has_word || best.has_word};
}

// Whether the neighbours stayed behind, around other lines than `index` or around none.
bool LineHashes::FitsBetterElsewhere(uint64_t hash, int index, const Fit& fit) const {
  const auto count = [&](int first, unsigned first_shift, unsigned second_shift) {
    return (HasText(first, hash, first_shift) ? 1 : 0) + (HasText(first + 1, hash, second_shift) ? 1 : 0);
  };
  for (int begin = 0; begin <= std::ssize(written_); ++begin) {
    const int before = count(begin - 2, kSecondBefore, kBefore);
    for (int end = begin; before != 0 && end <= begin + kReach; ++end) {
      // A line that changed places with the next has not left its neighbours.
      const int margin = end == begin ? 2 : 1;
      if (index >= begin - margin && index < end + margin) continue;
      const Fit other{before + count(end, kAfter, kSecondAfter), std::max(end - begin - 1, 0)};
      // Two neighbours are found somewhere in any long file.
      if (other.neighbours >= 3 && other.Rank() > fit.Rank()) return true;
    }
  }
  return false;
}

FoundLine LineHashes::FindText(uint64_t hash, int old_line) const {
  const auto distance = [&](int line) { return std::abs(int64_t{line} - old_line); };
  Fit best;
  int best_index = 0, found = 0;
  bool tied = false;
  for (int index = 0; const Written& written : written_) {
    const int here = index++;
    if (At(written.line) == hash) return {FoundLine::kSure, written.line};
    if (((At(written.line) ^ hash) & kTextBits) != 0) continue;
    Fit fit;
    for (const int step : {-1, 1}) AddSide(fit, hash, here, step);
    if (fit.neighbours < (fit.has_word ? 2 : 4) || fit.Rank() < best.Rank()) continue;
    tied = fit.Rank() == best.Rank();
    if (!tied || distance(written.line) < distance(found))
      std::tie(best_index, found) = std::pair(here, written.line);
    best = fit;
  }
  if (found == 0 || FitsBetterElsewhere(hash, best_index, best)) return {};
  const bool sure = !tied && (best.neighbours == 4 || (best.neighbours == 3 && best.inserted == 0));
  return {sure ? FoundLine::kSure : FoundLine::kLikely, found};
}

FoundLine LineHashes::FindEdited(uint64_t hash, int old_line) const {
  std::pair best(false, 0);
  int found = 0;
  bool tied = false;
  for (const Written& written : written_) {
    const int line = written.line;
    const uint64_t difference = At(line) ^ hash;
    const std::pair fit((difference & kWithoutNumbersBits) == 0, SharedNeighbours(difference));
    if ((difference & kNextNeighbourBits) != 0 || fit.second < 3 || fit < best) continue;
    tied = fit == best;
    if (!tied || std::abs(int64_t{line} - old_line) < std::abs(int64_t{found} - old_line)) found = line;
    best = fit;
  }
  if (found == 0) return {};
  if (!best.first) return {FoundLine::kEdited, found};
  return {tied ? FoundLine::kLikely : FoundLine::kSure, found};
}

FoundLine LineHashes::Find(uint64_t hash, int old_line) const {
  const uint64_t difference = At(old_line) ^ hash;
  if (difference == 0) return {FoundLine::kSure, old_line};
  // An edit in its very place outranks a copy, even one with the same neighbours.
  if (At(old_line) != 0 && (difference & kNeighbourBits) == 0 && (difference & kTextBits) != 0)
    return {(difference & kWithoutNumbersBits) == 0 ? FoundLine::kSure : FoundLine::kEdited, old_line};
  const FoundLine same_text = FindText(hash, old_line);
  return same_text.how != FoundLine::kGone ? same_text : FindEdited(hash, old_line);
}

}  // namespace cudaledger::analyzer
