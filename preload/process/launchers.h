// Tells the rank and the job from the launcher's variables.
#pragma once

#include "cudaledger/internal/membership.h"

namespace cudaledger {

// Reads the variables as they are now, since a program that starts its own ranks sets them itself.
// Callers hold an Undisturbed.
void ReadLauncher(format::Membership& member);

}  // namespace cudaledger
