// A plugin whose destructor waits in a function of the program.
void WhileUnloading(void);

__attribute__((destructor)) static void Unload(void) { WhileUnloading(); }
