// Rewrites function names as text.
#include "analyzer/symbols/names.h"

#include <cxxabi.h>

#include <cstdlib>
#include <vector>

#include "absl/strings/str_replace.h"

namespace cudaledger {
namespace {

constexpr size_t kLongestTemplateList = 16;
constexpr size_t kLongestParameterList = 28;

}  // namespace

std::string Demangle(std::string_view symbol) {
  std::string name(symbol.substr(0, symbol.find_first_of(".@", 1)));
  // Anything else would be read as a type: "f" as "float".
  if (!name.starts_with("_Z")) return name;
  char* demangled = abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr);
  if (demangled != nullptr) name = demangled;
  std::free(demangled);
  return name;
}

std::string Shorten(std::string_view name) {
  const std::string plain = absl::StrReplaceAll(
      std::string(name),
      {{"std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >", "std::string"},
       {"std::basic_string_view<char, std::char_traits<char> >", "std::string_view"},
       {"std::__cxx11::", "std::"},
       {"std::__1::", "std::"},
       {"(anonymous namespace)::", ""},
       {"[abi:cxx11]", ""}});
  std::string result;
  std::vector<size_t> open;
  for (size_t at = 0; at < plain.size(); ++at) {
    const char c = plain[at];
    if (result.ends_with("operator") && std::string_view("<>-( ").find(c) != std::string_view::npos) {
      // The operator's own symbol is no bracket.
      const size_t end = c == '(' ? at + 2 : c == ' ' ? at + 1 : plain.find_first_not_of("<>=-*", at);
      result += plain.substr(at, end - at);
      at = std::min(end, plain.size()) - 1;
      continue;
    }
    if (c == ' ' && open.empty() && !result.ends_with(')') && !result.ends_with(" const") &&
        result.find("operator") == std::string::npos) {
      result.clear();
      continue;
    }
    result += c;
    if (c == '<' || c == '(' || c == '{') open.push_back(result.size());
    if ((c == '>' || c == ')' || c == '}') && !open.empty()) {
      const size_t length = result.size() - 1 - open.back();
      if (c != '}' && length > (c == '>' ? kLongestTemplateList : kLongestParameterList))
        result.replace(open.back(), length, "...");
      open.pop_back();
    }
  }
  return result;
}

std::string BareName(std::string_view function) {
  if (function.find("{lambda") != std::string_view::npos || function.starts_with("operator()"))
    return "lambda";
  std::string name;
  int depth = 0;
  for (const char c : function) {
    if (depth == 0 && (c == '(' || c == '{')) break;
    depth += c == '<' ? 1 : 0;
    if (depth == 0) name += c;
    depth -= c == '>' && depth != 0 ? 1 : 0;
  }
  return name;
}

}  // namespace cudaledger
