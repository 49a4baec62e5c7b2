// The part of everything.py's work that needs native frames.
#include <cudaledger/cudaledger.h>
#include <stdlib.h>
#include <string.h>

int cuEventCreate(void** event, unsigned flags);
int cuEventDestroy_v2(void* event);

void* volatile hoard;

void Churn(char* pool) {
  for (int i = 0; i < 5003; ++i) {
    void* event;
    cuEventCreate(&event, 0);
    if (i >= 3) cuEventDestroy_v2(event);
  }
  cudaledger_pool_alloc(pool, 1024);
}

void Hoard(void) { hoard = memset(malloc(8 << 20), 1, 8 << 20); }
