// The values that every JSON document is made of.
#pragma once

#include <nlohmann/json.hpp>
#include <ostream>

#include "absl/container/flat_hash_map.h"
#include "analyzer/model/site.h"

namespace cudaledger::analyzer::json {

using Json = nlohmann::ordered_json;

// In ASCII, so that no control character of any kind reaches a terminal. Invalid UTF-8 becomes U+FFFD.
std::string Dump(const Json& value);
// The object's text without its closing brace, so that a long array can follow one element at a time.
std::string Opened(const Json& object);

std::string Hex(uint64_t value);
// Sixteen hexadecimal digits.
std::string Hash(uint64_t hash);
Json OrNull(const std::string& text);
// Rounded; null if it is no value.
Json Whole(double value);
Json Device(int device);
Json FromAmount(const Amount& amount);
Json FromCallAmount(const CallAmount& holder);
// Adds the call, the frames and the blame.
Json WithStack(Json json, const AttributedStack& stack);

// The sites of a job's processes share their frames, so each is turned into text once.
class StackWriter {
 public:
  // As Dump(WithStack(json, stack)).
  void Write(Json json, const AttributedStack& stack, std::ostream& out);

 private:
  absl::flat_hash_map<const Frame*, std::string> texts_;
};

template <class Value>
Json OrNull(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

template <class Items, class Convert>
Json Array(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

}  // namespace cudaledger::analyzer::json
