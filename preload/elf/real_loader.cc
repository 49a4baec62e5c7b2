// Calls past the preload's own dlsym and dlclose, and restores a pending dlerror.
#include "preload/elf/real_loader.h"

#include <dlfcn.h>

#include "preload/base/private_memory.h"
#include "preload/base/text.h"
#include "preload/elf/dynamic_section.h"
#include "preload/elf/object_list.h"

namespace cudaledger::preload {

struct Message : Text<2 * PATH_MAX> {};

namespace {

// glibc has no way to set dlerror. A failed look-up of this marker and a message leaves an error that
// quotes both, and our dlerror returns what follows the marker. So the message is cleared and replaced
// by later calls exactly as the original would have been.
constexpr std::string_view kMarker =
    "\x01"
    "cudaledger:";

DlsymFunction* real_dlsym = nullptr;
int (*real_dlclose)(void*) = nullptr;
char* (*real_dlerror)() = nullptr;

char* TakeDlerror() {
  char* text = NextFunction(real_dlerror, "dlerror")();
  if (text == nullptr) return nullptr;
  for (char* at = text; *at != '\0'; ++at) {
    if (*at == kMarker.front() && std::string_view(at).starts_with(kMarker)) return at + kMarker.size();
  }
  return text;
}

}  // namespace

CUDALEDGER_EARLY DlsymFunction* RealDlsym() { return NextFunction(real_dlsym, "dlsym"); }

int RealDlclose(void* handle) { return NextFunction(real_dlclose, "dlclose")(handle); }

void* LookUp(void* handle, const char* name) {
  void* found = RealDlsym()(handle, name);
  // Not a tail call, since dlsym goes by its return address.
  __asm__ volatile("" : "+r"(found));
  return found;
}

PinnedObject::PinnedObject(const char* name) : handle_(dlopen(name, RTLD_LAZY | RTLD_NOLOAD)) {}

// The program may have closed it meanwhile, and then this unloads it.
PinnedObject::~PinnedObject() {
  if (handle_ == nullptr) return;
  UnloadEpoch::BeginClose();
  RealDlclose(handle_);
  UnloadEpoch::EndClose();
}

void SetDlerror(const char* text) {
  if (const Scratch<Message> name; name) LookUp(RTLD_DEFAULT, name->Append(kMarker).Append(text).c_str());
}

DlerrorSaver::DlerrorSaver() {
  const char* text = TakeDlerror();
  if (text != nullptr) pending_ = NewPrivate<Message>();
  if (pending_ != nullptr) pending_->Append(text);
}

DlerrorSaver::~DlerrorSaver() {
  TakeDlerror();
  if (pending_ == nullptr) return;
  SetDlerror(pending_->c_str());
  munmap(pending_, sizeof *pending_);
}

}  // namespace cudaledger::preload

extern "C" CUDALEDGER_EXPORT char* dlerror() noexcept { return cudaledger::preload::TakeDlerror(); }
