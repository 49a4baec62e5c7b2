// Reads a call stack: whose code each frame is, which call the program wrote, and which line to blame.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "analyzer/attribution/frame_category.h"
#include "analyzer/frameworks/python_files.h"
#include "analyzer/ledger/ledger.h"
#include "analyzer/symbols/line_hashes.h"
#include "analyzer/symbols/symbolizer.h"

namespace cudaledger::analyzer {

// By the offset and flags of their records.
using PythonFrames = std::map<std::pair<uint64_t, uint32_t>, Frame>;

struct Origin {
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
  std::string api;         // What the program wrote, where symbols show it.
  std::string hooked_api;  // What the preload saw.
  bool through_runtime = false;
  // The CUDA library whose code made the call, and the function through which that was entered.
  std::string_view library;
  std::string_view library_entry;
  std::shared_ptr<const PythonFrames> python_frames;  // Keeps those among `frames` alive.
  std::shared_ptr<HashedSources> sources;
};

// The numbers of the frames that tell one way to a call from another: the blamed one, then the user's
// callers.
std::vector<size_t> CallPath(const Origin& origin);

// Compilers name the functions that construct globals after the file's first symbol, or number them. This is
// the part of such a name that lasts, or empty for any other function.
std::string_view InitializerStem(std::string_view function);

// As "cudaMalloc in Load (model.cc:40)".
std::string CallAndPlace(const Origin& origin);

// Whether it is the frame in which Python imports a module.
bool IsImport(const Frame& frame);
// Whether Python was importing a module for the user's innermost line.
bool IsInsideImport(const Origin& origin);
// Whether the whole stack is some library's code, as on a thread that it started.
bool IsOnLibraryThread(const Origin& origin);

// Equal for origins that blame one line.
std::string BlameKey(const Origin& origin);
// The same in every run of one build.
uint64_t IdOf(const Origin& origin, std::string_view kind);
// The same after a rebuild.
uint64_t FingerprintOf(const Origin& origin, std::string_view kind);
// As earlier versions wrote it, with the whole names of initializers. `names` has those that the older build
// had in the stack, innermost first.
uint64_t OldFingerprintOf(const Origin& origin, std::string_view kind, std::span<const std::string> names);
// Adds a function to a fingerprint.
uint64_t MixFunction(uint64_t hash, std::string_view function, std::string_view file);

class StackReader {
 public:
  // `mine` has the patterns of --mine, and must outlast this.
  StackReader(const Ledger& ledger, Symbolizer& symbolizer, std::span<const std::string> mine = {});

  Origin Read(format::StackId stack, std::string_view hooked_api, format::LookupMethod lookup) const;
  Origin Read(const format::Site& site) const {
    return Read(site.stack, ledger_.String(site.api), site.lookup);
  }

  // Null for cudaledger's own frames.
  Binary* BinaryOf(const format::Frame& frame) const {
    return frame.module < binaries_.size() ? binaries_[frame.module] : binaries_.front();
  }

  const Frame& PythonFrame(const format::Frame& record) const;
  const std::string& sole_package() const { return sole_package_; }

 private:
  const Ledger& ledger_;
  std::span<const std::string> mine_;
  std::vector<Binary*> binaries_;
  std::shared_ptr<HashedSources> sources_;
  std::string sole_package_;
  std::shared_ptr<PythonFrames> python_frames_ = std::make_shared<PythonFrames>();
};

}  // namespace cudaledger::analyzer
