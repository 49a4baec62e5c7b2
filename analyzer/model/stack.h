// A call stack, with the call that the program wrote and the line to blame.
#pragma once

#include <map>
#include <memory>
#include <span>

#include "analyzer/model/frame.h"
#include "catalog/libraries.h"

namespace cudaledger::analyzer {

// Hashes that identify a stack. Each converts to an integer, but not to another.
enum SiteHash : uint64_t {};     // The same in every run of one build.
enum Fingerprint : uint64_t {};  // The same after a rebuild.
enum LineKey : uint64_t {};      // Equal for the stacks that blame one line.

// By the offset and flags of their records.
using PythonFrames = std::map<std::pair<uint64_t, uint32_t>, Frame>;

struct AttributedStack {
  // Null only if the stack is empty.
  const Frame* Blamed() const { return blame < frames.size() ? frames[blame] : nullptr; }

  std::vector<const Frame*> frames;  // Innermost first, without cudaledger's own.
  bool cut = false;                  // There were more.
  size_t cut_after = 0;              // How many come before those: a Python stack's outermost are kept too.
  size_t runtime_frames = 0;         // How many of the innermost are the CUDA runtime's.
  // `blame` is `own_frame`, the user's innermost, unless the script calls into only one package. It is then
  // `package_frame`, the innermost line of the package that `own_frame` called.
  size_t blame = 0;
  size_t own_frame = 0;
  size_t package_frame = 0;
  LineKey line_key = {};
  std::string api;         // What the program wrote, where symbols show it.
  std::string hooked_api;  // What the preload saw.
  bool through_runtime = false;
  // The CUDA library whose code made the call, and the function through which that was entered.
  const Library* library = nullptr;
  std::string_view library_entry;
  std::string_view release;  // If that function allocates memory for its caller: the call that releases it.
  // The frame that made the call, if that is in someone else's library which the catalog lacks.
  const Frame* unknown_library = nullptr;
  std::shared_ptr<const PythonFrames> python_frames;  // Keeps those among `frames` alive.
  std::shared_ptr<SourceReader> sources;
};

// The numbers of the frames that tell one way to a call from another: the blamed one, then the user's
// callers.
std::vector<size_t> CallPath(const AttributedStack& stack);

// Compilers name the functions that construct globals after the file's first symbol, or number them. This is
// the part of such a name that lasts, or empty for any other function.
std::string_view InitializerStem(std::string_view function);

// Whether the whole stack is some library's code, as on a thread that it started.
bool IsOnLibraryThread(const AttributedStack& stack);

// Of two stacks that blame one line, the first caller in which this one differs; null if there is none.
const Frame* CallerApartFrom(const AttributedStack& stack, const AttributedStack& other);

// Innermost first. The runtime's own frames are left out, since the call's name stands for them.
inline std::span<const Frame* const> CallersOf(const AttributedStack& stack) {
  return std::span(stack.frames).subspan(std::min(stack.runtime_frames, stack.blame));
}

}  // namespace cudaledger::analyzer
