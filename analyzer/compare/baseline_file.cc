// Takes from the JSON only what a comparison needs.
#include "analyzer/compare/baseline_file.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "absl/strings/numbers.h"
#include "analyzer/os/file.h"

namespace cudaledger::analyzer {
namespace {

using Document = nlohmann::json;

constexpr size_t kMaxReport = size_t{1} << 30;

uint64_t HashAt(const Document& object, const std::string& field) {
  uint64_t hash = 0;
  if (!absl::SimpleHexAtoi(object.at(field).get<std::string>(), &hash))
    throw std::invalid_argument(fmt::format("an entry's {} is not a hexadecimal number", field));
  return hash;
}

uint64_t AmountAt(const Document& object, const char* field) {
  if (!object.at(field).is_number_unsigned())
    throw std::invalid_argument(fmt::format("an entry's {} is not a whole number", field));
  return object.at(field).get<uint64_t>();
}

std::string TextAt(const Document& object, const char* field) {
  return object.at(field).is_null() ? "" : object.at(field).get<std::string>();
}

OldFrame OldFrameOf(const Document& object) {
  OldFrame frame{TextAt(object, "function"), TextAt(object, "file"), TextAt(object, "module")};
  if (object.at("line").is_number()) object.at("line").get_to(frame.line);
  if (!object.at("offset").is_null()) frame.offset = HashAt(object, "offset");
  return frame;
}

OldEntry EntryOf(const Document& object) {
  OldEntry entry;
  entry.fingerprint = Fingerprint{HashAt(object, "fingerprint")};
  entry.severity.count = AmountAt(object, "count");
  entry.api = TextAt(object, "api");
  entry.blame = AmountAt(object, "blame");
  for (const Document& frame : object.at("frames")) entry.frames.push_back(OldFrameOf(frame));
  return entry;
}

std::vector<OldEntry> EntriesOf(const Document& process, std::set<SiteHash>& ids) {
  if (process.value("omitted_findings", 0) != 0) throw std::invalid_argument("--top left findings out of it");
  std::vector<OldEntry> entries;
  for (const Document& site : process.at("sites")) {
    const std::string status = site.at("status");
    const bool growing = site.at("growing") == true;
    ids.insert(SiteHash{HashAt(site, "id")});
    if (status == "suppressed" || (status == "held" && !growing && site.value("trend", Document()) != "rose"))
      continue;
    OldEntry& entry = entries.emplace_back(EntryOf(site));
    entry.id = SiteHash{HashAt(site, "id")};
    entry.severity.growing = growing;
    entry.severity.bytes = AmountAt(site, "bytes") + AmountAt(site, "owned_bytes");
    if (!growing || !site.contains("growth") || !site.at("growth").contains("bytes_reached")) continue;
    entry.severity.count_reached = AmountAt(site.at("growth"), "count_reached");
    entry.severity.bytes_reached = AmountAt(site.at("growth"), "bytes_reached");
  }
  for (const Document& error : process.at("errors"))
    error.at("type").get_to(entries.emplace_back(EntryOf(error)).type);
  return entries;
}

void AddLineHashes(const Document& lines, std::vector<OldEntry>& entries) {
  std::map<std::pair<std::string, int>, uint64_t> hashes;
  for (const Document& line : lines) hashes[{TextAt(line, "file"), line.at("line")}] = HashAt(line, "hash");
  for (OldEntry& entry : entries) {
    for (OldFrame& frame : entry.frames) {
      if (const auto hash = hashes.find({frame.file, frame.line}); hash != hashes.end())
        frame.line_hash = hash->second;
    }
  }
}

}  // namespace

absl::StatusOr<OldReport> ReadOldReport(const std::string& path) {
  const absl::StatusOr<std::string> text = ReadWholeFile(path, kMaxReport);
  if (!text.ok()) return text.status();
  const auto refuse = [&](std::string_view why) {
    return absl::InvalidArgumentError(fmt::format(
        "{}: not a baseline ({}). Write one with `cudaledger report --format json -o FILE`.", path, why));
  };
  if (text->find('\0') != std::string::npos) return refuse("it is a ledger, or is not in UTF-8");
  try {
    const Document report = Document::parse(*text);
    if (!report.contains("schema") || !report.contains("processes")) return refuse("it is no report");
    if (report.at("schema") != 1) return refuse("its schema is not 1");
    OldReport old;
    for (const Document& process : report.at("processes"))
      old.processes.push_back(EntriesOf(process, old.ids));
    const Document hashes = report.value("line_hashes", Document::array());
    // If a process was taken out by hand, nothing says whose the hashes are.
    for (size_t number = 0; hashes.size() == old.processes.size() && number < hashes.size(); ++number)
      AddLineHashes(hashes.at(number), old.processes[number]);
    return old;
  } catch (const std::exception& error) {
    // The library's messages begin with an ID in brackets.
    const std::string_view why = error.what();
    return refuse(why.substr(why.starts_with('[') ? why.find(']') + 2 : 0, 200));
  }
}

}  // namespace cudaledger::analyzer
