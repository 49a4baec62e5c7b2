// Detects the ways in which a program can use the GPU without the preload seeing it.
#pragma once

namespace cudaledger::preload {

// Call before a hooked cuInit goes to the driver.
void NoteDriverSeen();

// Inspects the library `handle` and those loaded after it, or with null all of them. The loader binds
// most calls on first use, so this finds most just before an unload and at exit.
void DetectBypasses(void* handle = nullptr);

// The same, once for each library. For dlsym: a plugin is about to be called, and the process may be killed.
void InspectPlugin(void* handle);

}  // namespace cudaledger::preload
