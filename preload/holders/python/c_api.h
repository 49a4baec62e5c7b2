// The functions of Python's C API that the search uses, found among the interpreter's exports.
#pragma once

#include "preload/python/interpreter.h"

namespace cudaledger::preload::holders {

struct PyObject;

struct PyMethodDef {
  const char* name;
  PyObject* (*function)(PyObject*, PyObject*);
  int flags;
  const char* help;
};

struct PyObjectArenaAllocator {
  void* context;
  void* (*allocate)(void* context, size_t size);
  void (*free)(void* context, void* arena, size_t size);
};

// Each has the same signature from 3.8 on.
#define CUDALEDGER_PYTHON_FUNCTIONS(X)                                                          \
  X(int, Py_IsInitialized, ())                                                                  \
  X(int, Py_AddPendingCall, (int (*)(void*), void*))                                            \
  X(int, Py_AtExit, (void (*)()))                                                               \
  X(int, PyGILState_Ensure, ())                                                                 \
  X(void, PyGILState_Release, (int))                                                            \
  X(void*, PyEval_SaveThread, ())                                                               \
  X(void, PyEval_RestoreThread, (void*))                                                        \
  X(void, PyEval_SetTrace, (void*, PyObject*))                                                  \
  X(void, PyEval_SetProfile, (void*, PyObject*))                                                \
  X(PyObject*, PyImport_GetModuleDict, ())                                                      \
  X(PyObject*, PyImport_ImportModuleLevel, (const char*, PyObject*, PyObject*, PyObject*, int)) \
  X(PyObject*, PyCFunction_NewEx, (PyMethodDef*, PyObject*, PyObject*))                         \
  X(PyObject*, PyObject_CallMethod, (PyObject*, const char*, const char*, ...))                 \
  X(PyObject*, PyObject_CallFunction, (PyObject*, const char*, ...))                            \
  X(PyObject*, Py_CompileString, (const char*, const char*, int))                               \
  X(PyObject*, PyEval_EvalCode, (PyObject*, PyObject*, PyObject*))                              \
  X(PyObject*, PyEval_GetBuiltins, ())                                                          \
  X(int, PyDict_SetItemString, (PyObject*, const char*, PyObject*))                             \
  X(PyObject*, PyDict_New, ())                                                                  \
  X(PyObject*, PyDict_GetItemString, (PyObject*, const char*))                                  \
  X(PyObject*, PyBytes_FromStringAndSize, (const char*, ssize_t))                               \
  X(int, PyBytes_AsStringAndSize, (PyObject*, char**, ssize_t*))                                \
  X(PyObject*, PyBool_FromLong, (long))                                                         \
  X(int, PyErr_ExceptionMatches, (PyObject*))                                                   \
  X(int, PyErr_GivenExceptionMatches, (PyObject*, PyObject*))                                   \
  X(PyObject*, PySys_GetObject, (const char*))                                                  \
  X(void, PyErr_Clear, ())                                                                      \
  X(void*, PyObject_Malloc, (size_t))                                                           \
  X(void, PyObject_SetArenaAllocator, (const PyObjectArenaAllocator*))                          \
  X(void, PyObject_GetArenaAllocator, (PyObjectArenaAllocator*))                                \
  X(void, Py_DecRef, (PyObject*))

struct PythonApi {
  // False if there is no interpreter, or it is one whose objects are not known.
  bool Find();

  python::Interpreter interpreter;
#define CUDALEDGER_DECLARE(Result, name, parameters) \
  Result(*name) parameters = nullptr;  // NOLINT(bugprone-macro-parentheses)
  CUDALEDGER_PYTHON_FUNCTIONS(CUDALEDGER_DECLARE)
#undef CUDALEDGER_DECLARE
  int (*disable_collector)() = nullptr;  // Null before 3.10.
  PyObject* const* exception_class = nullptr;
  PyObject* const* interrupt_class = nullptr;
};

}  // namespace cudaledger::preload::holders
