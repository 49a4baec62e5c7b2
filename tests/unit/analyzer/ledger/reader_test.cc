// The reader gives the whole ledger, a part that is marked as such, or a refusal; never a wrong one.
#include <gtest/gtest.h>

#include <random>

#include "analyzer/ledger/attachments.h"
#include "analyzer/ledger/writer.h"
#include "analyzer/render/json/json.h"
#include "analyzer/render/text/text.h"
#include "analyzer/symbols/saved_symbols.h"
#include "tests/unit/analyzer/fixtures/sample_ledger.h"

namespace cudaledger::analyzer {
namespace {

constexpr RenderOptions kEverything{{}, true, true, false};

std::string Refusal(std::string_view bytes) { return std::string(ReadBytes(bytes).status().message()); }

format::BlockHeader* BlockOf(std::string& bytes, std::string_view table) {
  for (size_t at = format::kBlockSize;; at += format::kBlockSize) {
    auto* header = reinterpret_cast<format::BlockHeader*>(&bytes.at(at));
    if (header->table == table) return header;
  }
}

TEST(Counter, NoticesEveryChangeOfOneByte) {
  for (const uint64_t value : {uint64_t{0}, uint64_t{12345}, uint64_t{1} << 40}) {
    for (int byte = 0; byte < 8; ++byte) {
      for (uint64_t change = 1; change < 256; ++change) {
        ASSERT_FALSE(format::Counter{(value * format::kMultiplier) ^ change << (8 * byte)}.Valid());
      }
    }
  }
}

TEST(Reader, ReadsBackWhatWasWritten) {
  Ledger ledger = SampleLedger();
  ledger.path = "sample.ledger";
  for (char c = 'a'; c < 'f'; ++c) ledger.AddMetadata("long", std::string(7000, c));
  const absl::StatusOr<Ledger> read = ReadBytes(Serialize(ledger));
  ASSERT_TRUE(read.ok());
  ledger.duration_us = read->duration_us;
  EXPECT_EQ(read->damage, "");
  EXPECT_EQ(read->strings, ledger.strings);
  EXPECT_EQ(Rendered(*read, RenderJson, kEverything), Rendered(ledger, RenderJson, kEverything));
}

TEST(Reader, KeepsATableThatItDoesNotKnow) {
  std::string bytes = Serialize(SampleLedger());
  format::BlockHeader* header = BlockOf(bytes, "facts");
  header->table[0] = 'p';
  header->checksum = format::ChecksumOf(header, sizeof *header);
  const std::string block(reinterpret_cast<const char*>(header), format::kBlockSize);
  const absl::StatusOr<Ledger> copy = ReadBytes(Serialize(*ReadBytes(bytes)));
  EXPECT_EQ(copy->damage, "");
  EXPECT_EQ(copy->unknown_blocks, block);
}

TEST(Attachments, OneThatIsCutShortCostsNothingElse) {
  std::mt19937 random(1);
  std::string noise(40'000, '\0');
  for (char& byte : noise) byte = static_cast<char>(random());
  const std::vector<std::string> contents{"small", std::string(1 << 20, 'a'), noise};
  std::string bytes = Serialize(SampleLedger());
  Attach(bytes, contents);
  EXPECT_EQ(ReadBytes(bytes)->attachments, contents);
  bytes.resize(bytes.size() - format::kBlockSize - 4096);
  const absl::StatusOr<Ledger> read = ReadBytes(bytes);
  EXPECT_EQ(read->damage, "");
  EXPECT_EQ(read->attachments, std::vector(contents.begin(), contents.end() - 1));
}

TEST(SavedSymbols, AnyContentDecodesToWholeEntriesOrNone) {
  const SavedSymbols symbols{{{1, 16}, {"_Z1fv", {{"g()", false, "a.h", 3}, {"f()", false, "a.cc", 9}}}},
                             {{2, UINT64_MAX}, {"", {{}}}}};
  const std::string content = Encode(symbols);
  EXPECT_EQ(Encode(DecodeSymbols(content)), content);
  for (size_t at = 0; at < content.size(); ++at) {
    EXPECT_LT(DecodeSymbols(content.substr(0, at)).size(), symbols.size());
    for (const char byte : {'\0', '0', '9', '-', 'x'}) {
      for (const auto& [address, resolved] : DecodeSymbols(std::string(content).replace(at, 1, 1, byte)))
        EXPECT_FALSE(resolved.places.empty());
    }
  }
}

TEST(Reader, NamesWhatIsWrongWithAFile) {
  std::string bytes = Serialize(SampleLedger());
  EXPECT_EQ(Refusal(""), "sample.ledger: the file is empty");
  EXPECT_EQ(Refusal("#!/bin/sh\n"), "sample.ledger: not a cudaledger ledger");
  EXPECT_NE(Refusal(bytes.substr(0, 40)).find("cut short"), std::string::npos);
  auto* header = reinterpret_cast<format::Header*>(bytes.data());
  header->min_reader_version = 2;
  EXPECT_NE(Refusal(bytes).find("damaged"), std::string::npos);
  header->min_reader_version_inverted = ~2U;
  EXPECT_NE(Refusal(bytes).find("newer format version 2"), std::string::npos);
}

TEST(Reader, NoticesACutAtAnyByte) {
  const std::string bytes = Serialize(SampleLedger());
  for (size_t size = 0; size < bytes.size(); size += size < 400 ? 1
                                                     : size % 4096 == 0
                                                         ? 1
                                                         : std::min<size_t>(1021, 4096 - size % 4096)) {
    const absl::StatusOr<Ledger> read = ReadBytes(std::string_view(bytes).substr(0, size));
    if (!read.ok()) continue;
    ASSERT_TRUE(read->cut_short) << size;
    ASSERT_TRUE(Rendered(*read, RenderText).starts_with("INCOMPLETE")) << size;
  }
}

TEST(Reader, AChangedByteIsNoticedOrHarmless) {
  std::string bytes = Serialize(SampleLedger());
  const std::string whole = Rendered(*ReadBytes(bytes), RenderJson, kEverything);
  std::mt19937 random(1);
  size_t noticed = 0;
  for (size_t at = 0; at < bytes.size(); ++at) {
    // The rest of each block is empty slots.
    if (bytes[at] == 0 && random() % (at % format::kBlockSize < 512 ? 8 : 2000) != 0) continue;
    const char change = static_cast<char>(random() % 255 + 1);
    bytes[at] = static_cast<char>(bytes[at] ^ change);
    const absl::StatusOr<Ledger> read = ReadBytes(bytes);
    const std::string report = read.ok() ? Rendered(*read, RenderJson, kEverything) : "";
    const bool marked = !read.ok() || report.find("\"complete\":false") != std::string::npos;
    ASSERT_TRUE(marked || report == whole) << "byte " << at;
    noticed += marked ? 1 : 0;
    bytes[at] = static_cast<char>(bytes[at] ^ change);
  }
  EXPECT_GT(noticed, 500U);
}

TEST(Reader, NoticesRecordsThatWereZeroed) {
  std::string bytes = Serialize(SampleLedger());
  std::memset(reinterpret_cast<char*>(BlockOf(bytes, "handles") + 1), 0, 4096);
  EXPECT_NE(ReadBytes(bytes)->damage, "");
}

TEST(Reader, DoesNotBelieveHugeCounts) {
  std::string bytes = Serialize(SampleLedger());
  reinterpret_cast<format::Header*>(bytes.data())->status.blocks.Set(uint64_t{1} << 50);
  format::BlockHeader* block = BlockOf(bytes, "handles");
  block->first = 0xF0000000;
  block->checksum = format::ChecksumOf(block, sizeof *block);
  const absl::StatusOr<Ledger> read = ReadBytes(bytes);
  ASSERT_TRUE(read.ok());
  EXPECT_TRUE(read->cut_short);
  EXPECT_TRUE(read->handles.slots.empty());
}

TEST(Reader, BreaksALoopOfFrames) {
  Ledger ledger = SampleLedger();
  ledger.frames.slots[2].caller = format::StackId{3};
  const absl::StatusOr<Ledger> read = ReadBytes(Serialize(ledger));
  EXPECT_NE(read->damage, "");
  EXPECT_NE(Rendered(*read, RenderText).find("cuFFT plan"), std::string::npos);
}

TEST(Reader, AcceptsALaterWritersTablesKindsAndFields) {
  LedgerBuilder builder;
  builder.Handle(builder.Site("quantum_buffer", builder.Stack({{"app", 1}})), 1, 0);
  builder.ledger.threads.Add({0, 7, 0});
  builder.ledger.contexts.Add({});
  std::string bytes = Serialize(builder.ledger);

  format::BlockHeader* unknown = BlockOf(bytes, "contexts");
  std::ranges::copy("futures!", unknown->table);
  unknown->checksum = format::ChecksumOf(unknown, sizeof *unknown);
  format::BlockHeader* longer = BlockOf(bytes, "threads");
  longer->checksummed_size = 24;
  longer->record_size = 32;
  longer->checksum = format::ChecksumOf(longer, sizeof *longer);
  auto* records = reinterpret_cast<uint32_t*>(longer + 1);
  std::fill_n(records, 16, 0);
  records[9] = 99;
  records[12] = 12345;
  records[8] = format::ChecksumOf(records + 8, 24);

  const absl::StatusOr<Ledger> read = ReadBytes(bytes);
  EXPECT_EQ(read->damage, "");
  EXPECT_EQ(read->threads.Find(1)->thread, 99U);
  EXPECT_NE(Rendered(*read, RenderText).find("1 quantum_buffer"), std::string::npos);
}

}  // namespace
}  // namespace cudaledger::analyzer
