// Looks the functions up without the loader.
#include "preload/holders/python/c_api.h"

#include "preload/elf/object_list.h"

namespace cudaledger::preload::holders {

bool PythonApi::Find() {
  interpreter = python::Interpreter::Find();
  if (interpreter.layout == nullptr) return false;
  const DynamicSection exports = ObjectAt(reinterpret_cast<const void*>(interpreter.start)).Dynamic();
  const auto find = [&]<class T>(T*& pointer, const char* name) {
    return (pointer = reinterpret_cast<T*>(exports.FindFunction(name))) != nullptr;
  };
  find(disable_collector, "PyGC_Disable");
  bool found = find(exception_class, "PyExc_Exception") && find(interrupt_class, "PyExc_KeyboardInterrupt");
#define CUDALEDGER_FIND(Result, name, parameters) found &= find(name, #name);
  CUDALEDGER_PYTHON_FUNCTIONS(CUDALEDGER_FIND)
#undef CUDALEDGER_FIND
  return found;
}

}  // namespace cudaledger::preload::holders
