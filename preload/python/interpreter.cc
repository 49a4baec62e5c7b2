// Tells an interpreter's version and build without running any of its code.
#include "preload/python/interpreter.h"

#include <algorithm>

#include "catalog/libraries.h"
#include "preload/base/private_memory.h"
#include "preload/base/proc_files.h"
#include "preload/elf/object_list.h"
#include "preload/unwind/frame_index.h"
#include "preload/unwind/stack_reader.h"

namespace cudaledger::preload::python {
namespace {

constexpr char kThisThread[] = "PyGILState_GetThisThreadState";
constexpr char kFreeThreadedExport[] = "_Py_DecRefShared";
constexpr char kPyPyExport[] = "pypy_setup_home";

// Before 3.11 no variable has the version, so it is told by the newest export. The newest comes first.
constexpr struct {
  const char* name;
  int minor;
} kFirstExports[] = {
    {"PyModule_AddObjectRef", 10}, {"PyThreadState_GetFrame", 9}, {"PyCode_NewWithPosOnlyArgs", 8}};

constexpr unsigned kReleaseCandidate = 0xC;

uintptr_t Address(const DynamicSection& exports, const char* name) {
  return reinterpret_cast<uintptr_t>(exports.FindFunction(name));
}

// Objects have a longer head in a build that is free-threaded or traces references.
uintptr_t CodeTypeName(const LoadedObject& object) {
  const uintptr_t type = Address(object.Dynamic(), "PyCode_Type");
  const uintptr_t name = type == 0 ? 0 : Peek(type + kTypeName);
  const auto* text = reinterpret_cast<const char*>(name);
  return text != nullptr && object.Contains(text) && SameText(text, "code") ? name : 0;
}

void Identify(const LoadedObject& object, Interpreter& found) {
  const DynamicSection exports = object.Dynamic();
  unsigned major = 3;
  int minor = 0;
  bool released = true;
  if (const uintptr_t variable = Address(exports, "Py_Version")) {
    const uintptr_t version = Peek(variable);
    major = version >> 24 & 0xFF;
    minor = static_cast<int>(version >> 16 & 0xFF);
    released = (version >> 4 & 0xF) >= kReleaseCandidate;
  } else {
    const auto* first = std::ranges::find_if(
        kFirstExports, [&](const auto& candidate) { return Address(exports, candidate.name) != 0; });
    if (first == std::end(kFirstExports)) {
      found.name.Assign(Address(exports, kPyPyExport) != 0 ? "PyPy" : "Python before 3.8");
      return;
    }
    minor = first->minor;
  }
  found.code_type_name = CodeTypeName(object);
  const char* build = "";
  if (found.code_type_name == 0)
    build = Address(exports, kFreeThreadedExport) != 0 ? "free-threaded " : "a special build of ";
  found.name.Format("%sPython %u.%d%s", build, major, minor, released ? "" : " (pre-release)");

  found.this_thread = reinterpret_cast<void* (*)()>(exports.FindFunction(kThisThread));
  found.is_finalising =
      reinterpret_cast<int (*)()>(exports.FindFunction(minor >= 13 ? "Py_IsFinalizing" : "_Py_IsFinalizing"));
  const auto* layout = std::ranges::find(kLayouts, minor, &Layout::minor);
  if (major == 3 && released && layout != std::end(kLayouts) && found.code_type_name != 0 &&
      found.is_finalising != nullptr)
    found.layout = layout;
}

void Measure(const LoadedObject& object, Interpreter& found) {
  found.start = object.Start();
  found.size = object.Range().size;
  found.loop_start = Address(object.Dynamic(), "_PyEval_EvalFrameDefault");
  const FrameIndex index(object);
  const auto next =
      std::ranges::upper_bound(index.entries(), static_cast<intptr_t>(found.loop_start - index.start()), {},
                               &FrameIndex::Entry::function);
  if (found.loop_start != 0 && next != index.entries().end())
    found.loop_size = index.start() + next->function - found.loop_start;
}

}  // namespace

Interpreter Interpreter::Find() {
  Interpreter found;
  ForEachObject([&](const LoadedObject& object) {
    const DynamicSection exports = object.Dynamic();
    if (Address(exports, kThisThread) == 0 && Address(exports, kPyPyExport) == 0) return false;
    if (!IsRelocated(object)) return false;
    Measure(object, found);
    Identify(object, found);
    return true;
  });
  if (!found) return found;
  const ScopedBlockSignals blocked;
  const Scratch<Path> path;
  bool deleted = false;
  found.alone = path && PathOfMapping(found.start, *path, &deleted) && IsPythonFile(BaseName(path->view()));
  return found;
}

bool HoldsInterpreterLock() {
  void* (*this_thread)() = nullptr;
  int (*holds_lock)() = nullptr;
  ForEachObject([&](const LoadedObject& object) {
    const DynamicSection exports = object.Dynamic();
    this_thread = reinterpret_cast<void* (*)()>(exports.FindFunction(kThisThread));
    if (this_thread != nullptr && Address(exports, kFreeThreadedExport) == 0 && IsRelocated(object))
      holds_lock = reinterpret_cast<int (*)()>(exports.FindFunction("PyGILState_Check"));
    return this_thread != nullptr;
  });
  // The check also says yes before the interpreter starts.
  return holds_lock != nullptr && this_thread() != nullptr && holds_lock() != 0;
}

}  // namespace cudaledger::preload::python
