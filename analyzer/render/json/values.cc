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

void AddCall(Json& json, const AttributedStack& stack) {
  json["api"] = OrNull(stack.api);
  json["hooked_api"] = OrNull(stack.hooked_api);
  json["blame"] = stack.blame;
  json["frames_cut"] = stack.cut;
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

Json WithStack(Json json, const AttributedStack& stack) {
  AddCall(json, stack);
  json["frames"] = Array(stack.frames, FromFrame);
  return json;
}

void StackWriter::Write(Json json, const AttributedStack& stack, std::ostream& out) {
  AddCall(json, stack);
  std::string text = Opened(json) + ",\"frames\":[";
  for (const char* separator = ""; const Frame* frame : stack.frames) {
    const auto [known, fresh] = texts_.try_emplace(frame);
    if (fresh) known->second = Dump(FromFrame(frame));
    text.append(std::exchange(separator, ",")).append(known->second);
  }
  out << text << "]}";
}

Json FromCallAmount(const CallAmount& holder) { return WithStack(FromAmount(holder.amount), holder.stack); }

Json FromAmount(const Amount& amount) {
  Json json{{"kind", amount.kind->name}, {"count", amount.count}, {"bytes", amount.bytes}};
  if (amount.kind->object_type != nullptr) json["object_type"] = amount.kind->object_type;
  return json;
}

}  // namespace cudaledger::analyzer::json
