// Rewrites function names as text.
#include "analyzer/symbols/names.h"

#include <cxxabi.h>
#include <libiberty/demangle.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "absl/strings/str_replace.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kMaxTemplateList = 16;
constexpr size_t kMaxParameterList = 28;

bool EndsWithOperator(std::string_view name) {
  constexpr std::string_view kWord = "operator";
  return name.ends_with(kWord) &&
         (name.size() == kWord.size() ||
          std::string_view(": ").find(name[name.size() - kWord.size() - 1]) != std::string_view::npos);
}

// `<Pool as Drop>::drop` becomes `Pool::drop`, since a long list in angle brackets would be left out whole.
std::string WithoutTrait(const std::string& name) {
  int depth = 0;
  size_t type_end = std::string::npos;
  for (size_t at = 0; name.starts_with('<') && at < name.size(); ++at) {
    depth += name[at] == '<' ? 1 : name[at] == '>' && name[at - 1] != '-' ? -1 : 0;
    if (depth == 1 && name.compare(at, 4, " as ") == 0) type_end = at;
    if (depth == 0) return name.substr(1, std::min(type_end, at) - 1) + name.substr(at + 1);
  }
  return name;
}

}  // namespace

std::string Demangle(std::string_view symbol) {
  // Rust's older names are also valid as C++, so they are tried first.
  if (char* rust = rust_demangle(std::string(symbol).c_str(), DMGL_NO_OPTS); rust != nullptr) {
    const std::string name = rust;
    std::free(rust);
    return WithoutTrait(name);
  }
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
  bool is_operator = false;
  for (size_t at = 0; at < plain.size(); ++at) {
    const char c = plain[at];
    if (EndsWithOperator(result) && std::string_view("<>-( ").find(c) != std::string_view::npos) {
      // The operator's own symbol is no bracket.
      is_operator |= open.empty();
      const size_t end = c == '(' ? at + 2 : c == ' ' ? at + 1 : plain.find_first_not_of("<>=-*", at);
      result += plain.substr(at, end - at);
      at = std::min(end, plain.size()) - 1;
      continue;
    }
    if (c == ' ' && open.empty() && !result.ends_with(')') && !result.ends_with(" const") && !is_operator) {
      result.clear();
      continue;
    }
    result += c;
    if (c == '<' || c == '(' || c == '{') open.push_back(result.size());
    if ((c == '>' || c == ')' || c == '}') && !open.empty()) {
      const size_t length = result.size() - 1 - open.back();
      if (c != '}' && length > (c == '>' ? kMaxTemplateList : kMaxParameterList))
        result.replace(open.back(), length, "...");
      open.pop_back();
    }
  }
  return result;
}

std::string BareName(std::string_view function) {
  if (function.starts_with("operator()")) return "lambda";
  std::string name;
  int depth = 0;
  for (size_t at = 0; at < function.size(); ++at) {
    const std::string_view rest = function.substr(at);
    // Lambdas are numbered, by clang through the whole file. Only the function around one lasts.
    if (depth == 0 && (rest.starts_with("{lambda") || rest.starts_with("$_"))) return name + "lambda";
    if (depth == 0 && rest.starts_with(" const")) {
      at += sizeof " const" - 2;
      continue;
    }
    depth += rest[0] == '<' || rest[0] == '(' ? 1 : 0;
    if (depth == 0) name += rest[0];
    depth -= (rest[0] == '>' || rest[0] == ')') && depth != 0 ? 1 : 0;
  }
  return name.substr(0, name.find_last_not_of(" &") + 1);
}

}  // namespace cudaledger::analyzer
