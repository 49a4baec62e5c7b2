// Runs the script in the copy's interpreter, and reads its answer.
#include "preload/holders/python/python_search.h"

#include <cstdlib>

#include "preload/core/wiring.h"
#include "preload/elf/object_list.h"
#include "preload/holders/heap/heap_record.h"

namespace cudaledger::preload::holders {
namespace {

using format::Holding;

// kLoader is script/loader.py. kModules has each other file's name and text, each ended by a form feed.
#include "holders_script.inc"

constexpr int kFileInput = 257;  // Py_file_input.
constexpr char kOutOfMemory[] = "the search ran out of memory";

// The copy has one thread. The others may have had a lock of the interpreter or of the allocator, or have
// asked for the GIL, and the interpreter would wait for them for ever. Python's own repair after a fork would
// run the program's handlers and delete the other threads' frames.
void StopWaitingForOtherThreads(const python::Interpreter& interpreter) {
  constexpr std::string_view kSkipped[] = {"pthread_mutex_lock",
                                           "pthread_mutex_unlock",
                                           "pthread_cond_signal",
                                           "pthread_cond_broadcast",
                                           "pthread_cond_wait",
                                           "pthread_cond_timedwait",
                                           "free"};
  const auto page = static_cast<uintptr_t>(getpagesize());
  ObjectAt(reinterpret_cast<const void*>(interpreter.start))
      .Dynamic()
      .ForEachImport([&](const char* name, void* const* target) {
        void* const start = reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(target) / page * page);
        if (std::ranges::count(kSkipped, name) != 0 && mprotect(start, page, PROT_READ | PROT_WRITE) == 0)
          *const_cast<void**>(target) = reinterpret_cast<void*>(+[] { return 0; });
      });
}

// Takes every free block of each size, until the interpreter asks for a new arena or turns to malloc.
void ClearFreedObjects(const PythonApi& python) {
  constexpr size_t kStep = 16;
  constexpr size_t kLargestSize = 512;
  constexpr size_t kMaxBytesOfASize = 64 << 20;
  static bool is_exhausted;
  PyObjectArenaAllocator usual{};
  python.PyObject_GetArenaAllocator(&usual);
  const PyObjectArenaAllocator refusing{
      nullptr, [](void*, size_t) -> void* { return is_exhausted = true, nullptr; }, usual.free};
  python.PyObject_SetArenaAllocator(&refusing);
  for (size_t size = kLargestSize; size != 0; size -= kStep) {
    is_exhausted = false;
    for (size_t taken = 0; taken < kMaxBytesOfASize; taken += size) {
      void* block = python.PyObject_Malloc(size);
      if (block == nullptr || is_exhausted || heap_record.blocks.At(reinterpret_cast<uintptr_t>(block)))
        break;
      std::memset(block, 0, size);
    }
  }
  python.PyObject_SetArenaAllocator(&usual);
}

// As POOLS in script/targets.py. 0 for what is no block.
uint64_t PoolNumber(Kind kind) {
  constexpr Kind kKnown[] = {Kind::kPyTorchBlock, Kind::kCuPyBlock, Kind::kXlaBlock};
  return Info(kind).Is(kBorrowed) ? 1 + (std::ranges::find(kKnown, kind) - kKnown) : 0;
}

// Three words for each target: its value, its span, and the number of its pool.
PyObject* Describe(const PythonApi& python, std::span<const Target> targets) {
  PrivateVector<uint64_t> words;
  for (const Target& target : targets) {
    if (!words.Push(target.value) || !words.Push(target.span) || !words.Push(PoolNumber(target.kind)))
      return nullptr;
  }
  return python.PyBytes_FromStringAndSize(reinterpret_cast<const char*>(words.begin()),
                                          static_cast<ssize_t>(words.size() * sizeof words[0]));
}

// Each field is ended by a zero byte. The first is the problem, if any. See encode() in script/main.py.
void ReadAnswer(std::string_view text, std::span<const Target> targets, Results& results) {
  const auto next = [&] { return std::exchange(text, After(text, std::strlen(text.data()) + 1)).data(); };
  const auto number = [&] { return std::strtoull(next(), nullptr, 10); };
  if (const std::string_view problem = next(); !problem.empty())
    return results.NoteProblem(Results::kPython, problem);
  while (!text.empty()) {
    Holder holder{static_cast<Holding::Type>(number())};
    holder.cause = static_cast<Holding::Cause>(number());
    holder.name.Assign(next());
    holder.file.Assign(next());
    holder.container.Assign(next());
    holder.container_size = number();
    holder.older_count = number();
    holder.older_bytes = number();
    const uint32_t added = results.Add(holder);
    for (uint64_t left = number(); left != 0; --left) {
      const uint64_t target = number();
      // What the native search found says more than that Python does not have it.
      if (target < targets.size() &&
          (holder.type != Holding::kOutsidePython || results.answers()[target].holder == Holding::kUndecided))
        results.answers()[target] = {added, 0};
    }
  }
}

}  // namespace

void PreparePython(const PythonApi& python, bool clears_freed_objects) {
  StopWaitingForOtherThreads(python.interpreter);
  if (clears_freed_objects) ClearFreedObjects(python);
}

void SearchPythonObjects(const PythonApi& python, std::span<const Target> targets, Results& results) {
  RevealFrameworkBlocks();
  if (python.disable_collector != nullptr) python.disable_collector();
  python.PyErr_Clear();
  python.PyEval_SetTrace(nullptr, nullptr);
  python.PyEval_SetProfile(nullptr, nullptr);
  PyObject* table = Describe(python, targets);
  PyObject* globals = python.PyDict_New();
  if (table == nullptr || globals == nullptr) return results.NoteProblem(Results::kPython, kOutOfMemory);
  python.PyDict_SetItemString(globals, "__builtins__", python.PyEval_GetBuiltins());
  PyObject* answer = python.Py_CompileString(kLoader, "<cudaledger loader>", kFileInput);
  if (answer != nullptr) answer = python.PyEval_EvalCode(answer, globals, globals);
  if (answer != nullptr)
    answer = python.PyObject_CallFunction(python.PyDict_GetItemString(globals, "run"), "OsOi",
                                          python.PyImport_GetModuleDict(), kModules, table, int{is_attached});
  char* text = nullptr;
  ssize_t size = 0;
  if (answer == nullptr || python.PyBytes_AsStringAndSize(answer, &text, &size) != 0)
    return results.NoteProblem(Results::kPython, "the interpreter did not run the search");
  ReadAnswer({text, static_cast<size_t>(size)}, targets, results);
}

}  // namespace cudaledger::preload::holders
