// What library_stubs.S and library_hooks.cc agree on.
#pragma once

// A stub's number is its row times this, plus the number of its binding or CUDALEDGER_EXPORTED.
#define CUDALEDGER_STUBS_PER_ROW 9
#define CUDALEDGER_EXPORTED 8
#define CUDALEDGER_WRAPPER_SIZE 32
