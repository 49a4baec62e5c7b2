// A frame with no unwind data and no frame pointer, filled with words that look like wild addresses.
#include <stdint.h>

void CallWithoutUnwindData(void (*work)(void)) {
  volatile uintptr_t noise[64];
  for (int i = 0; i < 64; ++i) noise[i] = (uintptr_t)&noise[i] + ((uintptr_t)1 << i);
  work();
  noise[0] = 0;
}
