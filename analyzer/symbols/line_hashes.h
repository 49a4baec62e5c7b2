// Recognises a line of source code after its file was edited, by a hash of it and of its neighbours.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace cudaledger::analyzer {

// Where a line of an earlier version of a file is now.
struct FoundLine {
  enum How : uint8_t {
    kGone,
    kEdited,  // Other text stands between its neighbours.
    kLikely,  // Its text is there, but with only some of its neighbours, or as well at another place.
    kSure,
  };

  How how = kGone;
  int line = 0;
};

// Baselines and suppression files hold these hashes, so how they are computed must not change.
class LineHashes {
 public:
  explicit LineHashes(const std::vector<std::string>& lines);

  // 0 if the line is blank or does not exist.
  uint64_t At(int line) const;
  // The same text is another line if the old neighbours stayed behind, or are not with it. `old_line` only
  // decides between lines that fit equally well.
  FoundLine Find(uint64_t hash, int old_line) const;

 private:
  // How well a place in the file has the neighbours of a hash. Greater is better.
  struct Fit;

  bool HasText(int index, uint64_t hash, unsigned shift) const;
  void AddSide(Fit& fit, uint64_t hash, int index, int step) const;
  bool FitsBetterElsewhere(uint64_t hash, int index, const Fit& fit) const;
  FoundLine FindText(uint64_t hash, int old_line) const;
  FoundLine FindEdited(uint64_t hash, int old_line) const;

  // A line that is not blank.
  struct Written {
    int line = 0;
    bool has_word = false;  // A lone brace could be anywhere.
  };

  std::vector<uint64_t> hashes_;
  std::vector<Written> written_;
};

}  // namespace cudaledger::analyzer
