// Finds each table's blocks and checks every record's checksum and counters.
#include "analyzer/ledger/reader.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "absl/strings/numbers.h"
#include "analyzer/ledger/attachments.h"
#include "analyzer/ledger/consistency.h"
#include "analyzer/ledger/header.h"
#include "analyzer/ledger/history.h"

namespace cudaledger::analyzer {
namespace {

using format::kBlockPayload, format::kBlockSize;

// A record that is being written is read again this often, and then counts as a call in flight.
constexpr int kRereads = 3;

struct Block {
  uint64_t offset;  // Of its records.
  format::BlockHeader header;
};

std::string_view TableOf(const format::BlockHeader& header) {
  return {header.table, strnlen(header.table, sizeof header.table)};
}

class Reader {
 public:
  Reader(const File& file, Ledger& ledger) : file_(file), ledger_(ledger) {}

  template <class Record, class Id>
  void Read(Records<Record, Id>& table) {
    constexpr size_t kChecksummed = format::ChecksummedSize<Record>();
    // The sites of early ledgers end before the counters of lifetimes, which then stay 0.
    constexpr size_t kMinSize = std::is_same_v<Record, format::Site>
                                    ? offsetof(format::Site, counters.longest_life_us)
                                    : sizeof(Record);
    const std::vector<Block> blocks = BlocksOf(Record::kTable, kChecksummed, kMinSize - kChecksummed);
    if (!blocks.empty())
      table.slots.resize(blocks.back().header.first + kBlockPayload / blocks.back().header.record_size);
    for (const Block& block : blocks) {
      const format::BlockHeader& header = block.header;
      file_.ReadAt(block.offset, buffer_, kBlockPayload);
      for (size_t i = 0; i < kBlockPayload / header.record_size; ++i) {
        char* bytes = buffer_ + i * header.record_size;
        if (!RereadUntilWhole(block, bytes, header.record_size, header.checksummed_size)) continue;
        auto* slot = reinterpret_cast<char*>(&table.slots[header.first + i]);
        std::memcpy(slot, bytes, kChecksummed);
        std::memcpy(
            slot + kChecksummed, bytes + header.checksummed_size,
            std::min<size_t>(header.record_size - header.checksummed_size, sizeof(Record) - kChecksummed));
      }
    }
    if (!table.slots.empty()) table.slots[0] = {};
  }

  void ReadStrings() {
    constexpr size_t kUnit = sizeof(format::StringHeader);
    for (const Block& block : BlocksOf(format::StringHeader::kTable, kUnit, 0)) {
      file_.ReadAt(block.offset, buffer_, kBlockPayload);
      for (size_t at = 0; at < kBlockPayload;) {
        format::StringHeader header;
        std::memcpy(&header, buffer_ + at, kUnit);
        const size_t size = format::StringSize(header.length);
        if (size > kBlockPayload - at) {
          damaged_ += ledger_.in_use ? 0 : 1;
          break;
        }
        if (RereadUntilWhole(block, buffer_ + at, size, size)) {
          ledger_.strings.try_emplace(static_cast<format::StringId>(block.header.first + at / kUnit),
                                      buffer_ + at + kUnit, header.length);
        }
        at += size;
      }
    }
  }

  // How their records are checksummed is not known for sure, so they are only given the chance to settle.
  void ReadUnknownTables() {
    FindNewBlocks();
    for (const Block& block : blocks_) {
      const format::BlockHeader& header = block.header;
      bool known = TableOf(header) == format::StringHeader::kTable;
      ForEachTable(ledger_, [&]<class Record, class Id>(const Records<Record, Id>&) {
        known |= TableOf(header) == Record::kTable;
      });
      if (known) continue;
      file_.ReadAt(block.offset, buffer_, kBlockPayload);
      for (size_t at = 0; ledger_.in_use && at + header.record_size <= kBlockPayload;
           at += header.record_size)
        RereadUntilWhole(block, buffer_ + at, header.record_size, header.checksummed_size);
      ledger_.unknown_blocks.append(reinterpret_cast<const char*>(&header), sizeof header)
          .append(buffer_, kBlockPayload);
    }
  }

  size_t damaged() const { return damaged_; }

 private:
  // A running process may have added blocks since the last look.
  void FindNewBlocks() {
    const absl::StatusOr<format::Header> header = ReadHeader(file_, ledger_.path);
    if (header.ok() && ledger_.in_use) ledger_.header.status = header->status;
    const uint64_t claimed = ledger_.header.status.blocks.Get();
    const auto size = static_cast<uint64_t>(file_.Stat().st_size);
    const bool lacks_end = size % 4096 != 0 || size < ledger_.header.file_size.Get();
    ledger_.cut_short |= size / kBlockSize < claimed || (lacks_end && !ledger_.in_use);
    for (; scanned_ < std::min(claimed, size / kBlockSize); ++scanned_) {
      Block block{scanned_ * kBlockSize + sizeof(format::BlockHeader), {}};
      file_.ReadAt(scanned_ * kBlockSize, &block.header, sizeof block.header);
      const format::BlockHeader& found = block.header;
      const bool sound = found.checksum == format::ChecksumOf(&found, sizeof found) &&
                         found.checksummed_size >= 8 && found.checksummed_size <= found.record_size &&
                         found.record_size <= kBlockPayload &&
                         (found.checksummed_size | found.record_size) % 8 == 0 &&
                         found.first <= (scanned_ - 1) * (kBlockPayload / found.record_size);
      if (sound) blocks_.push_back(block);
      damaged_ += sound ? 0 : 1;
    }
  }

  // In order, and without overlaps. A later writer's records may be longer than ours.
  std::vector<Block> BlocksOf(std::string_view table, size_t checksummed_size, size_t counters_size) {
    FindNewBlocks();
    std::vector<Block> found;
    uint64_t next = 0;
    for (const Block& block : blocks_) {
      const format::BlockHeader& header = block.header;
      if (TableOf(header) != table) continue;
      if (header.checksummed_size < checksummed_size ||
          header.record_size - header.checksummed_size < counters_size || header.first < next) {
        ++damaged_;
        continue;
      }
      found.push_back(block);
      next = uint64_t{header.first} + kBlockPayload / header.record_size;
    }
    return found;
  }

  // Whether `bytes`, which are part of the buffer, hold a whole record.
  bool RereadUntilWhole(const Block& block, char* bytes, size_t size, size_t checksummed_size) {
    for (int attempt = 0;; ++attempt) {
      uint32_t checksum;
      std::memcpy(&checksum, bytes, sizeof checksum);
      if (checksum == 0) return false;
      bool whole = checksum == format::ChecksumOf(bytes, checksummed_size);
      for (size_t at = checksummed_size; at < size; at += sizeof(format::Counter)) {
        format::Counter counter;
        std::memcpy(&counter, bytes + at, sizeof counter);
        whole = whole && counter.Valid();
      }
      if (whole) return true;
      damaged_ += ledger_.in_use ? 0 : 1;
      if (!ledger_.in_use || attempt == kRereads) return false;
      file_.ReadAt(block.offset + static_cast<size_t>(bytes - buffer_), bytes, size);
    }
  }

  const File& file_;
  Ledger& ledger_;
  uint64_t scanned_ = 1;
  std::vector<Block> blocks_;
  size_t damaged_ = 0;
  char buffer_[kBlockPayload] = {};
};

// A ledger with no tables yet.
absl::StatusOr<Ledger> Begin(const File& file, const std::string& path, pid_t writer) {
  // Asked first, so that the header of a process that has ended is its last.
  const bool in_use = IsInUse(file);
  const absl::StatusOr<format::Header> header = ReadHeader(file, path);
  if (!header.ok()) return header.status();
  Ledger ledger;
  ledger.path = path;
  ledger.header = *header;
  ledger.state = StateOf(*header, file, in_use);
  ledger.duration_us = DurationOf(*header, file, ledger.state);
  ledger.in_use = in_use;
  if (in_use) ledger.live_pid = writer != 0 ? writer : FindWriter(*header);
  ledger.attachments = ReadAttachments(file, header->status.blocks.Get()).contents;
  return ledger;
}

}  // namespace

absl::StatusOr<Ledger> ReadStacks(const File& file, const std::string& path) {
  absl::StatusOr<Ledger> ledger = Begin(file, path, 0);
  if (!ledger.ok()) return ledger;
  Reader reader(file, *ledger);
  reader.Read(ledger->frames);
  reader.Read(ledger->modules);
  reader.ReadStrings();
  DropDangling(*ledger);
  return ledger;
}

absl::StatusOr<Ledger> ReadLedger(const File& file, const std::string& path, pid_t writer) {
  absl::StatusOr<Ledger> begun = Begin(file, path, writer);
  if (!begun.ok()) return begun;
  Ledger& ledger = *begun;

  Reader reader(file, ledger);
  reader.ReadUnknownTables();
  ForEachTable(ledger, [&](auto& table) { reader.Read(table); });
  AddThreadCounters(ledger);
  reader.ReadStrings();
  size_t damaged = reader.damaged() + DropDangling(ledger);
  if (ledger.in_use) DropOutdated(ledger);

  if (uint64_t time_us = 0; absl::SimpleAtoi(ledger.LastMetadata(kMetadataSnapshot), &time_us))
    std::tie(ledger.state, ledger.duration_us) = std::pair(State::kRunning, time_us);
  if (damaged == 0 && (ledger.state == State::kExited || ledger.state == State::kDied) && !ledger.in_use)
    damaged = CountVanished(ledger);
  ledger.handles.ForEach([&](uint32_t, const format::Handle& handle) {
    ledger.duration_us = std::max(ledger.duration_us, handle.time_us());
  });
  if (ledger.state != State::kExited)
    ledger.duration_us = std::max(ledger.duration_us, LatestSampleTime(ledger));

  ledger.surviving_children = SurvivingChildren(ledger.header, ledger.state);
  if (ledger.cut_short) {
    ledger.damage = fmt::format("the ledger is cut short after {} bytes", file.Stat().st_size);
  } else if (damaged != 0) {
    ledger.damage =
        fmt::format("the ledger is damaged: {} of its records or blocks could not be read", damaged);
  }
  return begun;
}

absl::StatusOr<Ledger> ReadLedger(const std::string& path) {
  const absl::StatusOr<File> file = File::Open(path);
  if (!file.ok()) return file.status();
  return ReadLedger(*file, path);
}

}  // namespace cudaledger::analyzer
