// A profile for pprof: profile.proto, compressed with gzip.
#include <fmt/core.h>
#include <zlib.h>

#include <protozero/pbf_writer.hpp>

#include "absl/container/flat_hash_map.h"
#include "analyzer/render/export/export.h"
#include "analyzer/render/phrases.h"
#include "analyzer/render/process_phrases.h"

namespace cudaledger::analyzer {
namespace {

using protozero::pbf_writer;

// The fields of profile.proto's Profile. Those of its small messages are named where they are written.
enum ProfileField : uint8_t {
  kSampleType = 1,
  kSample = 2,
  kMapping = 3,
  kLocation = 4,
  kFunction = 5,
  kStringTable = 6,
  kTimeNanos = 9,
  kDurationNanos = 10,
  kComment = 13,
  kDefaultSampleType = 14,
};

constexpr std::pair<const char*, const char*> kSampleTypes[] = {{"inuse_objects", "count"},
                                                                {"inuse_space", "bytes"},
                                                                {"reclaimed_objects", "count"},
                                                                {"reclaimed_space", "bytes"}};

class ProfileWriter {
 public:
  ProfileWriter() {
    Text("");
    for (const auto& [type, unit] : kSampleTypes) Add(kSampleType, {{1, Text(type)}, {2, Text(unit)}});
    // ID, file name, and that functions, files, lines and inlining are resolved: pprof must not try to.
    Add(kMapping, {{1, 1}, {5, Text("cudaledger")}, {7, 1}, {8, 1}, {9, 1}, {10, 1}});
  }

  uint64_t Text(std::string_view text) {
    const auto [entry, fresh] = texts_.try_emplace(std::string(text), texts_.size());
    if (fresh) profile_.add_string(kStringTable, Printable(text));
    return entry->second;
  }
  void Set(ProfileField field, uint64_t value) { profile_.add_uint64(field, value); }

  void AddSample(const Process& process, const Site& site) {
    std::vector<uint64_t> locations{Location(site.stack.api, "", 0)};
    for (const Frame* frame : CallersOf(site.stack)) {
      uint64_t& known = by_frame_[frame];
      if (known == 0) known = Location(FrameName(*frame), frame->file, frame->line);
      locations.push_back(known);
    }
    uint64_t values[std::size(kSampleTypes)] = {};
    values[site.reclaimed ? 2 : 0] = site.totals.count;
    values[site.reclaimed ? 3 : 1] = WeightOf(site);

    std::string bytes;
    pbf_writer sample(bytes);
    sample.add_packed_uint64(1, locations.begin(), locations.end());
    sample.add_packed_uint64(2, std::begin(values), std::end(values));
    const auto label = [&](const char* key, std::string_view value) {
      if (!value.empty()) sample.add_message(3, Message({{1, Text(key)}, {2, Text(value)}}));
    };
    label("kind", site.kind->name);
    label("status", StatusName(site.status));
    label("growing", site.growth.growing() ? "true" : "");
    label("trend", Trend::kNames[site.growth.verdict]);
    label("estimated", site.kind->Is(kSampled) || site.totals.owned_host_bytes != 0 ? "true" : "");
    label("held_by", site.held_by.name);
    label("name", site.named == site.totals.count && site.names.size() == 1 ? *site.names.begin() : "");
    label("device", site.device < 0 ? "" : std::to_string(site.device));
    label("pid", std::to_string(process.pid));
    label("rank", process.rank_info.rank ? std::to_string(*process.rank_info.rank) : "");
    profile_.add_message(kSample, bytes);
  }

  const std::string& bytes() const { return bytes_; }

 private:
  using Fields = std::initializer_list<std::pair<protozero::pbf_tag_type, uint64_t>>;

  static std::string Message(Fields fields) {
    std::string bytes;
    pbf_writer message(bytes);
    for (const auto& [field, value] : fields) message.add_uint64(field, value);
    return bytes;
  }
  void Add(ProfileField field, Fields fields) { profile_.add_message(field, Message(fields)); }

  uint64_t Location(std::string_view name, std::string_view file, int line) {
    const auto [function, new_function] =
        functions_.try_emplace({Text(name), Text(file)}, functions_.size() + 1);
    // ID, name and file. With no system name, pprof leaves the name as it is.
    if (new_function) Add(kFunction, {{1, function->second}, {2, Text(name)}, {4, Text(file)}});
    const auto [location, fresh] = locations_.try_emplace({function->second, line}, locations_.size() + 1);
    if (!fresh) return location->second;
    // ID, mapping, and a line: function and number.
    std::string bytes = Message({{1, location->second}, {2, 1}});
    pbf_writer(bytes).add_message(4, Message({{1, function->second}, {2, static_cast<uint64_t>(line)}}));
    profile_.add_message(kLocation, bytes);
    return location->second;
  }

  std::string bytes_;
  pbf_writer profile_{bytes_};
  absl::flat_hash_map<std::string, uint64_t> texts_;
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, uint64_t> functions_, locations_;
  absl::flat_hash_map<const Frame*, uint64_t> by_frame_;
};

void WriteGzipped(std::string bytes, std::ostream& out) {
  constexpr int kWindowWithGzipHeader = 15 + 16;
  z_stream stream{};
  int result =
      deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kWindowWithGzipHeader, 8, Z_DEFAULT_STRATEGY);
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  for (char buffer[16384]; result == Z_OK;) {
    stream.next_out = reinterpret_cast<Bytef*>(buffer);
    stream.avail_out = sizeof buffer;
    result = deflate(&stream, Z_FINISH);
    out.write(buffer, static_cast<std::streamsize>(sizeof buffer - stream.avail_out));
  }
  deflateEnd(&stream);
  if (result != Z_STREAM_END) out.setstate(std::ios::failbit);
}

}  // namespace

void RenderPprof(const MergedReport& merged, const RenderOptions& options, std::ostream& out) {
  const Report& report = merged.report;
  ProfileWriter writer;
  for (const Process& process : report.processes) {
    for (const Site& site : process.sites) {
      if (site.totals.count != 0) writer.AddSample(process, site);
    }
  }
  if (!report.processes.empty()) {
    writer.Set(kTimeNanos, report.processes.front().start_unix_us * 1000);
    writer.Set(kDurationNanos, report.processes.front().duration_us * 1000);
  }
  writer.Set(kComment, writer.Text("cudaledger: " + VerdictWords(merged)));
  writer.Set(kDefaultSampleType, writer.Text(kSampleTypes[options.by_count ? 0 : 1].first));
  WriteGzipped(writer.bytes(), out);
}

}  // namespace cudaledger::analyzer
