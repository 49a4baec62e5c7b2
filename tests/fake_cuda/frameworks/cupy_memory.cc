// Stands in for the extension cupy.cuda.memory. It uses only Python's stable ABI, and declares what it needs
// of that.
#include <cstddef>

#include "tests/fake_cuda/frameworks/cache.h"

namespace {

struct Object {
  intptr_t references;
  Object* type;
};
struct Slot {
  int number;
  const void* value;
};
struct TypeSpec {
  const char* name;
  int size;
  int item_size;
  unsigned flags;
  const Slot* slots;
};
struct Member {
  const char* name;
  int type;
  size_t offset;
  int flags;
  const char* help;
};
struct Method {
  const char* name;
  Object* (*function)(Object*, Object*);
  int flags;
  const char* help;
};
struct ModuleDefinition {
  Object head;
  void* unused[3];
  const char* name;
  const char* help;
  intptr_t size;
  const Method* methods;
  void* more[4];
};
constexpr int kAllocateSlot = 47, kDeallocateSlot = 52, kMembersSlot = 72, kFreeSlot = 74;
constexpr int kLongLong = 17, kOneArgument = 8, kAbiVersion = 3;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
extern Object* PyExc_MemoryError;
Object* PyModule_Create2(ModuleDefinition*, int);
int PyModule_AddObject(Object*, const char*, Object*);
Object* PyType_FromSpec(const TypeSpec*);
void* PyType_GetSlot(Object*, int);
Object* PyErr_NewException(const char*, Object*, Object*);
void PyErr_SetObject(Object*, Object*);
Object* PyObject_CallFunction(Object*, const char*, ...);
int64_t PyLong_AsLongLong(Object*);
void Py_DecRef(Object*);
}
// NOLINTEND(readability-identifier-naming)

namespace {

struct PooledMemory : Object {
  uint64_t ptr;
  uint64_t size;
  int64_t device_id;
};
struct MemoryPointer : Object {
  uint64_t ptr;
  Object* memory;
};

cudasim::Cache pool;
Object* memory_type;
Object* pointer_type;
Object* error_type;

template <class Type>
Type* New(Object* type) {
  return static_cast<Type*>(
      reinterpret_cast<Object* (*)(Object*, intptr_t)>(PyType_GetSlot(type, kAllocateSlot))(type, 0));
}

void Free(Object* object) {
  reinterpret_cast<void (*)(void*)>(PyType_GetSlot(object->type, kFreeSlot))(object);
}

void DeallocateMemory(PooledMemory* memory) {
  pool.Free(memory->ptr);
  Free(memory);
}

void DeallocatePointer(MemoryPointer* pointer) {
  Py_DecRef(pointer->memory);
  Free(pointer);
}

Object* Allocate(Object*, Object* size) {
  const auto bytes = static_cast<uint64_t>(PyLong_AsLongLong(size));
  const uint64_t address = pool.Allocate(bytes);
  if (address == 0) {
    PyErr_SetObject(error_type, PyObject_CallFunction(error_type, "KK", bytes, pool.reserved));
    return nullptr;
  }
  auto* memory = New<PooledMemory>(memory_type);
  memory->ptr = address;
  memory->size = bytes;
  auto* pointer = New<MemoryPointer>(pointer_type);
  pointer->ptr = address;
  pointer->memory = memory;
  return pointer;
}

}  // namespace

extern "C" Object* PyInit_memory() {  // NOLINT(readability-identifier-naming)
  static const Member members[] = {{"ptr", kLongLong, sizeof(Object), 0, nullptr},
                                   {"size", kLongLong, sizeof(Object) + 8, 0, nullptr},
                                   {"device_id", kLongLong, sizeof(Object) + 16, 0, nullptr},
                                   {}};
  static const Slot memory_slots[] = {
      {kDeallocateSlot, reinterpret_cast<void*>(DeallocateMemory)}, {kMembersSlot, members}, {}};
  static const Member pointer_members[] = {members[0], {}};
  static const Slot pointer_slots[] = {
      {kDeallocateSlot, reinterpret_cast<void*>(DeallocatePointer)}, {kMembersSlot, pointer_members}, {}};
  static const TypeSpec memory_spec{"cupy.cuda.memory.PooledMemory", sizeof(PooledMemory), 0, 0,
                                    memory_slots};
  static const TypeSpec pointer_spec{"cupy.cuda.memory.MemoryPointer", sizeof(MemoryPointer), 0, 0,
                                     pointer_slots};
  static const Method methods[] = {{"alloc", Allocate, kOneArgument, nullptr}, {}};
  static ModuleDefinition definition{{1, nullptr}, {}, "cupy.cuda.memory", nullptr, -1, methods, {}};
  Object* module = PyModule_Create2(&definition, kAbiVersion);
  PyModule_AddObject(module, "PooledMemory", memory_type = PyType_FromSpec(&memory_spec));
  PyModule_AddObject(module, "MemoryPointer", pointer_type = PyType_FromSpec(&pointer_spec));
  error_type = PyErr_NewException("cupy.cuda.memory.OutOfMemoryError", PyExc_MemoryError, nullptr);
  PyModule_AddObject(module, "OutOfMemoryError", error_type);
  return module;
}
