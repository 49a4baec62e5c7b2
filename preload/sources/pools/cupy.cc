// For each block, CuPy's pool makes a PooledMemory object, fills it in, and then makes a MemoryPointer to it.
// The block is released when the first object is. So the slots with which Python allocates and frees those
// two types see every block, on every thread. The objects are read only through their attributes, under the
// GIL.
#include "preload/sources/pools/cupy.h"

#include <utility>

#include "preload/core/pool_events.h"
#include "preload/elf/object_list.h"
#include "preload/python/interpreter.h"

namespace cudaledger::preload::cupy {
namespace {

constexpr Kind kKind = Kind::kCuPyBlock;
constexpr Api kApi{"CuPy allocation"};

struct Object;
using AllocateSlot = Object*(Object* type, ssize_t items);
using FreeSlot = void(void* object);
using InitializeSlot = int(Object* self, Object* arguments, Object* keywords);

// The names are those of Python's C API.
struct PythonApi {
  Object* (*PyImport_GetModuleDict)();
  Object* (*PyDict_GetItemString)(Object*, const char*);
  Object* (*PyModule_GetDict)(Object*);
  Object* (*PyUnicode_InternFromString)(const char*);
  Object* (*PyObject_GetAttr)(Object*, Object*);
  Object* (*PyTuple_GetItem)(Object*, ssize_t);
  int64_t (*PyLong_AsLongLong)(Object*);
  void (*Py_DecRef)(Object*);
  void (*PyErr_Clear)();
  AllocateSlot* PyType_GenericAlloc;
  FreeSlot* PyObject_Free;
} c_api;

enum Progress : uint8_t { kNotLoaded, kLoaded, kDone };
std::atomic<Progress> progress{kNotLoaded};
Object* address_name;
Object* size_name;
Object* device_name;
InitializeSlot* initialize_error;

// A block may be handed out again before its last object is freed, so each must know the other.
FlatMap<Key, uint64_t> address_of_object;
FlatMap<Key, const void*> object_at_address;
CUDALEDGER_THREAD_LOCAL Object* being_filled_in = nullptr;

// -1 if it is none.
int64_t NumberIn(Object* object) {
  const int64_t number = object == nullptr ? -1 : c_api.PyLong_AsLongLong(object);
  if (number == -1) c_api.PyErr_Clear();
  return number;
}

int64_t Attribute(Object* object, Object* name) {
  Object* attribute = c_api.PyObject_GetAttr(object, name);
  const int64_t number = NumberIn(attribute);
  c_api.Py_DecRef(attribute);
  return number;
}

void StepAside() { StopWatching(kKind, "this version of it makes its blocks in a way that is not known"); }

Object* AllocateMemory(Object* type, ssize_t items) {
  Object* memory = c_api.PyType_GenericAlloc(type, items);
  if (std::exchange(being_filled_in, memory) != nullptr) StepAside();
  return memory;
}

Object* AllocatePointer(Object* type, ssize_t items) {
  const Call call{kApi, CUDALEDGER_CALLER()};
  if (Object* memory = std::exchange(being_filled_in, nullptr); memory != nullptr && ShouldWatch(kKind)) {
    const int64_t address = Attribute(memory, address_name);
    const int64_t bytes = Attribute(memory, size_name);
    const Block block{static_cast<uint64_t>(address), static_cast<uint64_t>(bytes),
                      static_cast<int>(Attribute(memory, device_name))};
    if (address <= 0 || bytes <= 0 || block.device < 0) {
      StepAside();
    } else if (address_of_object.Set({reinterpret_cast<uintptr_t>(memory)}, block.value) &&
               object_at_address.Set({block.value}, memory)) {
      RecordBlocks(call, kKind, {&block, 1});
    } else {
      StopWatching(kKind, "there was no memory to record its blocks");
    }
  }
  return c_api.PyType_GenericAlloc(type, items);
}

void FreeMemory(void* memory) {
  if (being_filled_in == memory) being_filled_in = nullptr;
  const Key key{reinterpret_cast<uintptr_t>(memory)};
  if (const uint64_t* known = address_of_object.Find(key)) {
    const Key address{*known};
    address_of_object.Erase(key);
    if (const void* const* owner = object_at_address.Find(address); owner != nullptr && *owner == memory) {
      object_at_address.Erase(address);
      RecordBlockRelease(kKind, address.word);
    }
  }
  c_api.PyObject_Free(memory);
}

// OutOfMemoryError(size, total, limit) is raised once the pool has been emptied and garbage has been
// collected.
int InitializeError(Object* self, Object* arguments, Object* keywords) {
  const Call call{kApi, CUDALEDGER_CALLER()};
  const int64_t size = NumberIn(c_api.PyTuple_GetItem(arguments, 0));
  const int64_t total = NumberIn(c_api.PyTuple_GetItem(arguments, 1));
  if (size > 0 && total >= 0 && ShouldWatch(kKind))
    RecordPoolFailure(call, kKind, -1, static_cast<uint64_t>(size), {0, static_cast<uint64_t>(total)});
  return initialize_error(self, arguments, keywords);
}

bool FindFunctions(const DynamicSection& exports) {
  bool found = true;
  const auto find = [&]<class Function>(Function*& function, const char* name) {
    found &= (function = reinterpret_cast<Function*>(exports.FindFunction(name))) != nullptr;
  };
#define CUDALEDGER_FIND(name) find(c_api.name, #name)
  CUDALEDGER_FIND(PyImport_GetModuleDict);
  CUDALEDGER_FIND(PyDict_GetItemString);
  CUDALEDGER_FIND(PyModule_GetDict);
  CUDALEDGER_FIND(PyUnicode_InternFromString);
  CUDALEDGER_FIND(PyObject_GetAttr);
  CUDALEDGER_FIND(PyTuple_GetItem);
  CUDALEDGER_FIND(PyLong_AsLongLong);
  CUDALEDGER_FIND(Py_DecRef);
  CUDALEDGER_FIND(PyErr_Clear);
  CUDALEDGER_FIND(PyType_GenericAlloc);
  CUDALEDGER_FIND(PyObject_Free);
#undef CUDALEDGER_FIND
  return found;
}

template <class Function>
Function*& SlotOf(Object* type, uintptr_t offset) {
  return *reinterpret_cast<Function**>(reinterpret_cast<uintptr_t>(type) + offset);
}

// The class of that name in a module's dictionary, or null.
Object* FindType(Object* names, const char* name, const void* type_of_types) {
  Object* type = c_api.PyDict_GetItemString(names, name);
  return type != nullptr && SlotOf<const void>(type, python::kObjectType) == type_of_types ? type : nullptr;
}

// False if the module is not ready yet.
bool Install(const DynamicSection& exports) {
  Object* module = c_api.PyDict_GetItemString(c_api.PyImport_GetModuleDict(), "cupy.cuda.memory");
  Object* names = module == nullptr ? nullptr : c_api.PyModule_GetDict(module);
  if (names == nullptr) {
    c_api.PyErr_Clear();
    return false;
  }
  const void* type_of_types = exports.FindFunction("PyType_Type");
  Object* memory = FindType(names, "PooledMemory", type_of_types);
  Object* pointer = FindType(names, "MemoryPointer", type_of_types);
  Object* error = FindType(names, "OutOfMemoryError", type_of_types);
  if (memory == nullptr || pointer == nullptr || error == nullptr) return false;

  auto& allocate_memory = SlotOf<AllocateSlot>(memory, python::kTypeAllocate);
  auto& allocate_pointer = SlotOf<AllocateSlot>(pointer, python::kTypeAllocate);
  auto& free_memory = SlotOf<FreeSlot>(memory, python::kTypeFree);
  address_name = c_api.PyUnicode_InternFromString("ptr");
  size_name = c_api.PyUnicode_InternFromString("size");
  device_name = c_api.PyUnicode_InternFromString("device_id");
  if (allocate_memory != c_api.PyType_GenericAlloc || allocate_pointer != c_api.PyType_GenericAlloc ||
      free_memory != c_api.PyObject_Free || address_name == nullptr || size_name == nullptr ||
      device_name == nullptr) {
    c_api.PyErr_Clear();
    StepAside();
    return true;
  }
  allocate_memory = AllocateMemory;
  allocate_pointer = AllocatePointer;
  free_memory = FreeMemory;
  initialize_error = std::exchange(SlotOf<InitializeSlot>(error, python::kTypeInitialize), InitializeError);
  StartWatching(kKind);
  return true;
}

bool IsPoolLoaded() {
  bool loaded = false;
  ForEachObject([&](const LoadedObject& object) {
    return loaded = std::string_view(object.name).find("/cupy/cuda/memory.") != std::string_view::npos;
  });
  return loaded;
}

}  // namespace

void TakeOverPool() {
  const python::Interpreter interpreter = python::Interpreter::Find();
  if (progress != kNotLoaded || !interpreter || !IsPoolLoaded() || interpreter.is_finalising == nullptr ||
      interpreter.is_finalising() != 0)
    return;
  const DynamicSection exports = ObjectAt(reinterpret_cast<const void*>(interpreter.start)).Dynamic();
  auto* take_gil = reinterpret_cast<int (*)()>(exports.FindFunction("PyGILState_Ensure"));
  auto* release_gil = reinterpret_cast<void (*)(int)>(exports.FindFunction("PyGILState_Release"));
  if (take_gil == nullptr || release_gil == nullptr) return;
  const int state = take_gil();
  BeforeLoadingExtension("PyInit_memory");
  release_gil(state);
}

void BeforeLoadingExtension(const char* entry_point) {
  const ErrnoSaver keep;
  if (progress == kNotLoaded && SameText(entry_point, "PyInit_memory") && ShouldWatch(kKind) &&
      IsPoolLoaded())
    progress = kLoaded;
  if (progress != kLoaded) return;
  const python::Interpreter interpreter = python::Interpreter::Find();
  if (!interpreter) return;
  const DynamicSection exports = ObjectAt(reinterpret_cast<const void*>(interpreter.start)).Dynamic();
  if (interpreter.layout == nullptr || !FindFunctions(exports)) {
    StopWatching(kKind,
                 Text<128>().Format("the objects of %s cannot be read", interpreter.name.c_str()).view());
    progress = kDone;
  } else if (python::HoldsInterpreterLock() && Install(exports)) {
    progress = kDone;
  }
}

}  // namespace cudaledger::preload::cupy
