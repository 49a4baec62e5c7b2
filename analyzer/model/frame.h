// A resolved frame of a call stack, and whose code it is.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cudaledger::analyzer {

constexpr std::string_view FileName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// A program or library. Python frames and generated code have one with an empty path.
struct Module {
  std::string_view name() const { return FileName(path); }
  std::string_view title() const { return path.empty() ? "generated code" : name(); }

  std::string path;
  uint64_t build_hash = 0;  // The same for one build wherever it is installed.
  bool has_build_id = false;
  bool is_program = false;
};

// Whose code a frame is. Reports collapse all but the user's, and blame the user's if they can.
enum class FrameCategory : uint8_t {
  kUnset,
  kUser,
  kCudaRuntime,
  kDriver,
  kCudaledger,
  kSystem,
  kPython,      // The interpreter and its standard library.
  kTestRunner,  // Its callers are no part of a test.
  kLibrary,
};

struct Frame {
  bool IsUserCode() const { return category == FrameCategory::kUser; }

  std::string function;   // Shortened; empty if unknown.
  std::string full_name;  // As demangled.
  std::string file;
  int line = 0;
  bool inlined = false;
  const Module* module = nullptr;
  uint64_t offset = 0;

  // Set once, by Categorize. The views may point into `file`.
  FrameCategory category = FrameCategory::kUnset;
  std::string_view category_name = {};  // Such as "cuBLAS" or "torch"; empty for the user's code.
  std::string_view package = {};  // The installed Python package that it lies in, even if it is the user's.
  std::string cell = {};          // Such as "cell In[5]", in a notebook.
  std::string cell_source = {};   // The text of the line, if the notebook has told the ledger.
  // Whether it only passes on its caller's requests. Found when first needed, since many stacks share a
  // frame.
  mutable std::optional<bool> passes_on = {};
};

// Python frames alone have a name but no module.
inline bool IsPython(const Frame& frame) { return frame.module->path.empty() && !frame.function.empty(); }

// Native code that was made at run time has neither.
inline bool IsGeneratedCode(const Frame& frame) {
  return frame.module->path.empty() && frame.function.empty();
}

struct Excerpt {
  int first_line = 0;
  std::vector<std::string> lines;
};

class LineHashes;

// Reads source files on demand, since few reports need them. A file counts only if it is older than the run
// and than the binary, so that a later edit cannot show the wrong line.
class SourceReader {
 public:
  virtual ~SourceReader() = default;
  virtual std::optional<Excerpt> Around(const Frame& frame, uint64_t run_unix_us) = 0;
  // Of all the lines of the frame's file, or null.
  virtual const LineHashes* HashesOf(const Frame& frame) = 0;
  // Of the frame's line, or 0.
  virtual uint64_t HashOf(const Frame& frame) = 0;
};

}  // namespace cudaledger::analyzer
