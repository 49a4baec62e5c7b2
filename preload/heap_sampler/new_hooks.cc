// Operators new and delete. The C++ library's own end in malloc, but jemalloc's and tcmalloc's do not.
#include <sys/mman.h>

#include "preload/heap_sampler/next.h"
#include "preload/heap_sampler/recording.h"
#include "preload/heap_sampler/sampling.h"
#include "preload/heap_sampler/setup.h"

namespace cudaledger::preload::heap {
namespace {

// Until that is known, they count like any other call.
bool end_in_malloc = false;

template <SymbolName kName, class... More>
[[gnu::noinline]] void* ObservedNew(size_t size, More... more) {
  const Caller caller = CUDALEDGER_CALLER();
  if (records_all && caller_of_new == nullptr) caller_of_new = &caller;
  void* block =
      CUDALEDGER_COUNTED(Function::kNew, size, (Next<kName, void*(size_t, More...)>::Call(size, more...)));
  if (caller_of_new != nullptr) Record(caller, block, size, Contents::kUndefined);
  return block;
}

// A C program has no operator new, and a plugin that it loads must get its own or its C++ library's, not
// ours. So where they are not needed, these symbols are made undefined, which the loader passes over.
void Withdraw() {
  const DynamicSection own(OwnBase(), _DYNAMIC);
  const auto page = static_cast<uintptr_t>(getpagesize());
  own.ForEachExport([&](const char* name, const ElfW(Sym) & symbol) {
    if (name[0] != '_' || name[1] != 'Z') return;
    const auto address = reinterpret_cast<uintptr_t>(&symbol);
    for (const ElfW(Phdr) & segment : AddressRange::HeadersAt(OwnBase())) {
      if (segment.p_type != PT_LOAD || address - OwnBase() - segment.p_vaddr >= segment.p_memsz) continue;
      const int usual = PROT_READ | ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0) |
                        ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0);
      void* const start = reinterpret_cast<void*>(address / page * page);
      const size_t size = address % page + sizeof symbol;
      if (mprotect(start, size, usual | PROT_WRITE) != 0) return;
      auto& writable = const_cast<ElfW(Sym)&>(symbol);
      writable.st_shndx = SHN_UNDEF;
      writable.st_value = 0;
      mprotect(start, size, usual);
    }
  });
}

__attribute__((constructor)) void ChooseWhetherToCountNew() {
  const ErrnoSaver keep;
  const Setup* setup = Setup::Get();
  if (setup == nullptr || setup->allocator_has_new) return;
  end_in_malloc = true;
  if (FindNextFunction("_Znwm") == nullptr) Withdraw();
}

}  // namespace

// The further arguments, a size, an alignment or a reference to std::nothrow, are each passed as one word.
#define CUDALEDGER_NEW(symbol, parameters, ...)                                                \
  CUDALEDGER_EXPORT void* Hook##symbol parameters __asm__(#symbol);                            \
  void* Hook##symbol parameters {                                                              \
    return end_in_malloc && !records_all ? Next<#symbol, void * parameters>::Call(__VA_ARGS__) \
                                         : ObservedNew<#symbol>(__VA_ARGS__);                  \
  }
#define CUDALEDGER_DELETE(symbol, parameters, ...)                 \
  CUDALEDGER_EXPORT void Hook##symbol parameters __asm__(#symbol); \
  void Hook##symbol parameters {                                   \
    if (!end_in_malloc) Forget(block), Unrecord(block);            \
    Next<#symbol, void parameters>::Call(__VA_ARGS__);             \
  }
#define CUDALEDGER_OPERATORS(new_, delete_)                                                           \
  CUDALEDGER_NEW(new_##m, (size_t size), size)                                                        \
  CUDALEDGER_NEW(new_##mRKSt9nothrow_t, (size_t size, size_t a), size, a)                             \
  CUDALEDGER_NEW(new_##mSt11align_val_t, (size_t size, size_t a), size, a)                            \
  CUDALEDGER_NEW(new_##mSt11align_val_tRKSt9nothrow_t, (size_t size, size_t a, size_t b), size, a, b) \
  CUDALEDGER_DELETE(delete_##Pv, (void* block), block)                                                \
  CUDALEDGER_DELETE(delete_##Pvm, (void* block, size_t a), block, a)                                  \
  CUDALEDGER_DELETE(delete_##PvRKSt9nothrow_t, (void* block, size_t a), block, a)                     \
  CUDALEDGER_DELETE(delete_##PvSt11align_val_t, (void* block, size_t a), block, a)                    \
  CUDALEDGER_DELETE(delete_##PvmSt11align_val_t, (void* block, size_t a, size_t b), block, a, b)      \
  CUDALEDGER_DELETE(delete_##PvSt11align_val_tRKSt9nothrow_t, (void* block, size_t a, size_t b), block, a, b)

CUDALEDGER_OPERATORS(_Znw, _Zdl)
CUDALEDGER_OPERATORS(_Zna, _Zda)

}  // namespace cudaledger::preload::heap
