// From its highest byte, a hash holds: the line's text (two bytes); its text without numbers; the two lines
// before and the two after it; and which of the file's lines with all of these alike it is.
#include "analyzer/findings/line_hashes.h"

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "cudaledger/internal/integrity.h"

namespace cudaledger {
namespace {

constexpr uint64_t kTextBits = 0xFFFF'FF00'0000'0000;
constexpr uint64_t kWithoutNumbersBits = 0x0000'FF00'0000'0000;
constexpr uint64_t kNextNeighbourBits = 0x0000'0000'FFFF'0000;
constexpr uint64_t kMostRepeats = 0xFF;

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
  for (const unsigned shift : {8U, 16U, 24U, 32U}) shared += (difference >> shift & 0xFF) == 0 ? 1 : 0;
  return shared;
}

}  // namespace

LineHashes::LineHashes(const std::vector<std::string>& lines) : hashes_(lines.size()) {
  std::vector<size_t> written;
  std::vector<uint64_t> as_neighbours(2);
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string text = WithoutSpaces(lines[i]);
    if (text.empty()) continue;
    written.push_back(i);
    as_neighbours.push_back(TopBits(text, 8));
    hashes_[i] = TopBits(text, 16) << 8U | TopBits(WithoutNumbers(text), 8);
  }
  as_neighbours.resize(as_neighbours.size() + 2);
  absl::flat_hash_map<uint64_t, uint64_t> repeats;
  for (size_t i = 0; i < written.size(); ++i) {
    uint64_t& hash = hashes_[written[i]];
    for (const size_t neighbour : {i, i + 1, i + 3, i + 4}) hash = hash << 8U | as_neighbours[neighbour];
    const uint64_t repeat = std::min(++repeats[hash], kMostRepeats);
    hash = hash << 8U | repeat;
  }
}

uint64_t LineHashes::At(int line) const {
  return line > 0 && static_cast<size_t>(line) <= hashes_.size() ? hashes_[static_cast<size_t>(line) - 1] : 0;
}

FoundLine LineHashes::Find(uint64_t hash, int old_line) const {
  enum Likeness : uint8_t { kNone, kInItsPlace, kOtherNumbers, kSameText, kIdentical };
  if (At(old_line) == hash) return {FoundLine::kSure, old_line};
  std::pair best(kNone, 0);
  int found = 0;
  bool tied = false;
  for (int line = 1; static_cast<size_t>(line) <= hashes_.size(); ++line) {
    if (At(line) == 0) continue;
    const uint64_t difference = At(line) ^ hash;
    const int neighbours = SharedNeighbours(difference);
    Likeness likeness = kNone;
    if ((difference & kTextBits) == 0) {
      likeness = difference == 0 ? kIdentical : kSameText;
    } else if ((difference & kNextNeighbourBits) == 0 && neighbours >= 3) {
      likeness = (difference & kWithoutNumbersBits) == 0 ? kOtherNumbers : kInItsPlace;
    }
    const std::pair fit(likeness, neighbours);
    if (likeness == kNone || fit < best) continue;
    tied = fit == best;
    if (!tied || std::abs(int64_t{line} - old_line) < std::abs(int64_t{found} - old_line)) found = line;
    best = fit;
  }
  if (best.first == kNone) return {};
  if (best.first == kInItsPlace) return {FoundLine::kEdited, found};
  return {tied || best.second == 0 ? FoundLine::kLikely : FoundLine::kSure, found};
}

const LineHashes* HashedSources::Of(const Frame& frame) {
  if (frame.line == 0) return nullptr;
  const auto [file, fresh] = files_[frame.binary].try_emplace(frame.file);
  if (fresh) {
    std::vector<std::string> lines;
    Frame next = frame;
    next.line = 1;
    while (const std::optional<Excerpt> excerpt = lines_.Around(next, run_unix_us_)) {
      lines.insert(lines.end(), excerpt->lines.begin() + (next.line - excerpt->first_line),
                   excerpt->lines.end());
      next.line = static_cast<int>(lines.size()) + 1;
    }
    if (!lines.empty()) file->second.emplace(lines);
  }
  const std::optional<LineHashes>& hashes = file->second;
  return hashes ? &*hashes : nullptr;
}

uint64_t HashedSources::HashOf(const Frame& frame) {
  const LineHashes* hashes = Of(frame);
  return hashes == nullptr ? 0 : hashes->At(frame.line);
}

}  // namespace cudaledger
