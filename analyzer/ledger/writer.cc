// Lays tables out in blocks.
#include "analyzer/ledger/writer.h"

namespace cudaledger::analyzer {
namespace {

void SetChecksum(void* record, size_t size) {
  const uint32_t checksum = format::ChecksumOf(record, size);
  std::memcpy(record, &checksum, sizeof checksum);
}

// Appends blocks for `count` records, and returns a function from a record's number to its bytes.
template <class Record>
auto AddBlocks(std::string& bytes, size_t count) {
  constexpr size_t kPerBlock = format::kBlockPayload / sizeof(Record);
  const size_t start = bytes.size();
  for (size_t first = 0; first < count; first += kPerBlock) {
    format::BlockHeader header{
        0, static_cast<uint32_t>(first), sizeof(Record), format::ChecksummedSize<Record>(), {}};
    std::ranges::copy(Record::kTable, header.table);
    SetChecksum(&header, sizeof header);
    bytes.append(reinterpret_cast<const char*>(&header), sizeof header).append(format::kBlockPayload, '\0');
  }
  return [&bytes, start](size_t number) {
    return &bytes[start + number / kPerBlock * format::kBlockSize + sizeof(format::BlockHeader) +
                  number % kPerBlock * sizeof(Record)];
  };
}

}  // namespace

std::string Serialize(const Ledger& ledger) {
  std::string bytes(format::kBlockSize, '\0');
  ForEachTable(ledger, [&]<class Record, class Id>(const Records<Record, Id>& table) {
    const auto place = AddBlocks<Record>(bytes, table.slots.size());
    table.ForEach([&](uint32_t number, const Record& record) {
      SetChecksum(std::memcpy(place(number), &record, sizeof record), format::ChecksummedSize<Record>());
    });
  });

  const auto place = AddBlocks<format::StringHeader>(
      bytes, ledger.strings.empty() ? 0 : ledger.strings.rbegin()->first + size_t{1});
  for (const auto& [id, text] : ledger.strings) {
    const size_t size = format::StringSize(text.size());
    if (id % (format::kBlockPayload / 8) * 8 + size > format::kBlockPayload) continue;
    const format::StringHeader header{0, static_cast<uint32_t>(text.size())};
    std::memcpy(place(id), &header, sizeof header);
    std::ranges::copy(text, place(id) + sizeof header);
    SetChecksum(place(id), size);
  }

  bytes += ledger.unknown_blocks;

  format::Header header = ledger.header;
  std::ranges::copy(format::kMagic, header.magic);
  header.min_reader_version = header.identity.writer_version = format::kVersion;
  header.min_reader_version_inverted = ~format::kVersion;
  header.identity.block_size = format::kBlockSize;
  header.identity.inode = 0;
  SetChecksum(&header.identity, sizeof header.identity);
  header.status.blocks.Set(bytes.size() / format::kBlockSize);
  header.file_size.Set(bytes.size());
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

}  // namespace cudaledger::analyzer
