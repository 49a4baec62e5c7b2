// The exports and wrappers for the libraries' rows of the catalog. Each puts its number, and the version under
// which it is exported, into floating-point registers that no hooked call uses. library_hooks.cc does the rest.
#include "preload/sources/interpose/library_stubs.h"

#ifdef __aarch64__
  .macro stub number, version
  hint #34  // bti c
  mov w9, #\number
  .ifb \version
  mov x10, #0
  .else
  adrp x10, \version
  add x10, x10, :lo12:\version
  .endif
  b enter
  .endm

  .macro pass_on
  fmov d7, x9
  fmov d6, x10
  b CudaledgerLibraryHook
  .endm
#else
#include <cet.h>
  .macro stub number, version
  _CET_ENDBR
  mov $\number, %eax
  .ifb \version
  xor %r11d, %r11d
  .else
  lea \version(%rip), %r11
  .endif
  jmp enter
  .endm

  .macro pass_on
  movq %rax, %xmm7
  movq %r11, %xmm6
  jmp CudaledgerLibraryHook
  .endm
#endif

  .macro export symbol, separator, node, version
  .globl cudaledger_alias_\@
  .type cudaledger_alias_\@, %function
  .symver cudaledger_alias_\@, \symbol\separator\node
cudaledger_alias_\@:
  stub (row*CUDALEDGER_STUBS_PER_ROW+CUDALEDGER_EXPORTED), \version
  .endm

  .macro versioned_export symbol, soname
  .ifndef .Lversion_\soname
  .pushsection .rodata
.Lversion_\soname:
  .asciz "\soname"
  .popsection
  .endif
  export \symbol, "@", \soname, .Lversion_\soname
  .endm

// The loader binds a reference without a version to the version script's first node, CUDALEDGER. An export
// with no version at all could also capture references that have one, and lose what they asked for.
  .macro exports symbol, sonames:vararg
  export \symbol, "@@", CUDALEDGER
  .irp soname, \sonames
  .ifnb \soname
  versioned_export \symbol, \soname
  .endif
  .endr
  .endm

  .text
  .cfi_startproc
enter:
  pass_on

  .set row, 0
#define HOOK_AS(name, symbol, ...) exports symbol, SONAMES; .set row, row + 1;
#define TABLE_ENTRY(...) .set row, row + 1;
#include "catalog/rows.inc"

  .globl cudaledger_library_wrappers
  .hidden cudaledger_library_wrappers
  .balign CUDALEDGER_WRAPPER_SIZE
cudaledger_library_wrappers:
  .set number, 0
  .rept row * CUDALEDGER_STUBS_PER_ROW
  .if number % CUDALEDGER_STUBS_PER_ROW != CUDALEDGER_EXPORTED
  .balign CUDALEDGER_WRAPPER_SIZE
  stub number
  .endif
  .set number, number + 1
  .endr
  .cfi_endproc

#ifdef __aarch64__
#include "preload/sources/interpose/binding/notes_aarch64.inc"
#else
  .section .note.GNU-stack, "", @progbits
#endif
