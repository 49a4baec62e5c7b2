// Uses CUDA before, inside and after an interpreter that it loads with RTLD_LOCAL, twice over.
#include <dlfcn.h>
#include <stddef.h>

int cuInit(unsigned flags);
int cuDevicePrimaryCtxRetain(void** context, int device);
int cuCtxSetCurrent(void* context);
int cuMemAlloc_v2(unsigned long long* pointer, size_t size);

static void* python;
#define PY(result, name, ...) ((result(*)(__VA_ARGS__))dlsym(python, #name))

static int Take(size_t size) {
  unsigned long long pointer = 0;
  return cuMemAlloc_v2(&pointer, size);
}

static void* Builtin(void* self, void* arguments) {
  (void)self, (void)arguments;
  return PY(void*, PyLong_FromLong, long)(Take(1000));
}

int main(int argc, char** argv) {
  static struct {
    const char* name;
    void* (*function)(void*, void*);
    int flags;
    const char* help;
  } method = {"take", Builtin, 1, NULL};
  void* context = NULL;
  if (argc != 2 || cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context)) return 1;
  for (int round = 0; round < 2; ++round) {
    Take(1);
    python = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    if (python == NULL) return 2;
    Take(1);
    PY(void, Py_InitializeEx, int)(0);
    void* function = PY(void*, PyCFunction_NewEx, void*, void*, void*)(&method, NULL, NULL);
    PY(int, PySys_SetObject, const char*, void*)("take", function);
    if (PY(int, PyRun_SimpleString, const char*)("import sys\ndef job():\n  sys.take()\njob()") != 0) return 3;
    PY(int, Py_FinalizeEx, void)();
    Take(1);
    dlclose(python);
  }
  return 0;
}
