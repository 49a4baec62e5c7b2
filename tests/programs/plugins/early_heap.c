// Allocates in its constructor, which runs before the preload's, and in a function.
#include <stdlib.h>

static void* volatile sink;

__attribute__((constructor)) static void Constructor(void) { sink = malloc(5 << 20); }

void Take(void) { sink = malloc(3 << 20); }
