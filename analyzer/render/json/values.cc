// Writes frames, amounts and text as JSON.
#include "analyzer/render/json/values.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <cmath>
#include <utility>

namespace cudaledger::analyzer::json {
namespace {

Json FromFrame(const Frame* frame) {
  Json json;
  json["function"] = OrNull(frame->function);
  json["file"] = OrNull(frame->file);
  json["line"] = frame->line == 0 ? Json() : Json(frame->line);
  json["module"] = OrNull(frame->module->path);
  json["offset"] = IsPython(*frame) ? Json() : Json(Hex(frame->offset));
  json["inlined"] = frame->inlined;
  if (!IsPython(*frame)) return json;
  json["python"] = true;
  if (!frame->cell.empty()) json["cell"] = frame->cell;
  return json;
}

void AddCall(Json& json, const Origin& origin) {
  json["api"] = OrNull(origin.api);
  json["hooked_api"] = OrNull(origin.hooked_api);
  json["blame"] = origin.blame;
  json["frames_cut"] = origin.cut;
}

}  // namespace

std::string Dump(const Json& value) { return value.dump(-1, ' ', true, Json::error_handler_t::replace); }

std::string Opened(const Json& object) {
  std::string text = Dump(object);
  text.pop_back();
  return text;
}

std::string Hex(uint64_t value) { return fmt::format("{:#x}", value); }
std::string Hash(uint64_t hash) { return fmt::format("{:016x}", hash); }

Json OrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }
Json Whole(double value) { return std::abs(value) < 1e18 ? Json(std::llround(value)) : Json(); }

Json Device(int device) { return device < 0 ? Json() : Json(device); }

Json WithOrigin(Json json, const Origin& origin) {
  AddCall(json, origin);
  json["frames"] = Array(origin.frames, FromFrame);
  return json;
}

void OriginWriter::Write(Json json, const Origin& origin, std::ostream& out) {
  AddCall(json, origin);
  std::string text = Opened(json) + ",\"frames\":[";
  for (const char* separator = ""; const Frame* frame : origin.frames) {
    const auto [known, fresh] = texts_.try_emplace(frame);
    if (fresh) known->second = Dump(FromFrame(frame));
    text.append(std::exchange(separator, ",")).append(known->second);
  }
  out << text << "]}";
}

Json FromHolder(const Holder& holder) { return WithOrigin(FromAmount(holder.amount), holder.origin); }

Json FromAmount(const Amount& amount) {
  return {{"kind", amount.kind->name}, {"count", amount.count}, {"bytes", amount.bytes}};
}

}  // namespace cudaledger::analyzer::json
