// The loader's own functions, for the preload's use.
#pragma once

#include "preload/base/scoped_guards.h"

namespace cudaledger::preload {

using DlsymFunction = void*(void*, const char*);

DlsymFunction* RealDlsym();
int RealDlclose(void* handle);

// dlsym, called from inside the preload: RTLD_NEXT means what follows it in the global scope.
void* LookUp(void* handle, const char* name);

// Waits until a library has been loaded, and keeps it loaded. False if it is not there. Changes dlerror.
class PinnedObject : NonCopyable {
 public:
  explicit PinnedObject(const char* name);
  ~PinnedObject();

  explicit operator bool() const { return handle_ != nullptr; }
  void* handle() const { return handle_; }

 private:
  void* handle_;
};

// Around the preload's own loader calls: afterwards, dlerror gives the program what it would have given.
class DlerrorSaver : NonCopyable {
 public:
  DlerrorSaver();
  ~DlerrorSaver();

 private:
  ErrnoSaver errno_;
  struct Message* pending_ = nullptr;
};

// Leaves `text` as the thread's pending dlerror.
void SetDlerror(const char* text);

}  // namespace cudaledger::preload
