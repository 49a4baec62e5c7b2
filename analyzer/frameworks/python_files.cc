// Knows the folders that Python installs into, and the names that IPython and compilers give to code.
#include "analyzer/frameworks/python_files.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "analyzer/model/frame.h"
#include "catalog/file_names.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kInputCell = "<ipython-input-";
constexpr std::string_view kInstallFolders[] = {"/site-packages/", "/dist-packages/"};
constexpr std::string_view kKernelFolders[] = {"/ipykernel_", "/xpython_"};

// What follows the last folder that packages are installed in, or nothing.
std::string_view Installed(std::string_view path) {
  for (const std::string_view folder : kInstallFolders) {
    if (const size_t at = path.rfind(folder); at != kNone) return path.substr(at + folder.size());
  }
  return {};
}

// What follows lib/python3.N/, lib64/python3.Nt/ or lib/python3N.zip/, or nothing.
std::string_view InStandardLibrary(std::string_view path) {
  constexpr std::string_view kFolder = "/python3";
  for (size_t at = path.find(kFolder); at != kNone; at = path.find(kFolder, at + 1)) {
    const std::string_view before = path.substr(0, at);
    const size_t end = path.find_first_not_of("0123456789.tzip", at + kFolder.size());
    if ((before.ends_with("/lib") || before.ends_with("/lib64")) && end != kNone && path[end] == '/')
      return path.substr(end + 1);
  }
  return {};
}

bool IsNumber(std::string_view text) { return !text.empty() && text.find_first_not_of(kDigits) == kNone; }

}  // namespace

std::string_view PackageOf(std::string_view path) {
  if (const std::string_view rest = Installed(path); !rest.empty()) {
    // An egg's folder starts with its package's name, and then a dash.
    const std::string_view package = rest.substr(0, rest.find_first_of("/.-"));
    const auto whole = std::ranges::find_if(
        Frameworks(), [&](const Framework& each) { return IsAmong(package, each.packages); });
    return whole == Frameworks().end() ? package : whole->name;
  }
  const auto is_in_path = [&](std::string_view part) { return path.find(part) != kNone; };
  if (!InStandardLibrary(path).empty() || is_in_path("<frozen ")) return kPythonItself;
  for (const Framework& framework : Frameworks()) {
    if (AnyWord(framework.generated, is_in_path)) return framework.name;
  }
  return IsBuiltByTriton(path) ? "triton" : "";
}

std::string_view InstalledName(std::string_view path) {
  const std::string_view in_package = Installed(path);
  return in_package.empty() ? InStandardLibrary(path) : in_package;
}

std::string CellOf(std::string_view file) {
  if (file.starts_with(kInputCell)) {
    file.remove_prefix(kInputCell.size());
    const std::string_view number = file.substr(0, file.find('-'));
    return IsNumber(number) ? fmt::format("cell In[{}]", number) : "";
  }
  // A kernel names a cell by a hash of its text, in a folder that is named after its process.
  const std::string_view name = FileName(file);
  if (!name.ends_with(".py") || !IsNumber(name.substr(0, name.size() - 3))) return "";
  for (const std::string_view folder : kKernelFolders) {
    const size_t at = file.rfind(folder);
    const size_t start = at + folder.size();
    if (at != kNone && IsNumber(file.substr(start, file.size() - name.size() - 1 - start)))
      return fmt::format("cell {}", name.substr(0, name.size() - 3));
  }
  return "";
}

std::string StableName(std::string_view file, std::string_view script_folder) {
  if (std::string cell = CellOf(file); !cell.empty()) return cell;
  if (const std::string_view name = InstalledName(file); !name.empty()) return std::string(name);
  // Generated code has a counter or a temporary folder in its name.
  if (const std::string_view maker = PackageOf(file); !maker.empty()) return std::string(maker);
  return std::string(file.starts_with(script_folder) ? file.substr(script_folder.size()) : file);
}

}  // namespace cudaledger::analyzer
