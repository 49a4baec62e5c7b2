// Stands in for XLA's CUDA plugin. The numbers are the places of its functions in the table, and of their
// arguments. An executable is the size of its one output, and its first input is donated.
#include <chrono>
#include <cstdlib>
#include <string>
#include <thread>

#include "tests/fake_cuda/frameworks/cache.h"

namespace {

using Words = uint64_t*;

struct Buffer {
  uint64_t address;
  uint64_t bytes;
  bool deleted = false;
};

cudasim::Cache arena;

template <class Object>
Object& At(uint64_t word) {
  return *reinterpret_cast<Object*>(word);
}

// Like the real one, it waits for memory before it gives up, and then leaves the error in the buffer.
uint64_t NewBuffer(uint64_t bytes) {
  const uint64_t address = arena.Allocate(bytes);
  if (address == 0) std::this_thread::sleep_for(std::chrono::seconds(2));
  return reinterpret_cast<uint64_t>(new Buffer{address, bytes});
}

void Delete(Buffer& buffer) {
  if (!buffer.deleted && buffer.address != 0) arena.Free(buffer.address);
  buffer.deleted = true;
}

void* EventError(Words words) {
  const Buffer& buffer = At<Buffer>(words[2]);
  if (buffer.address != 0) return nullptr;
  return new std::string("Out of memory while trying to allocate " + std::to_string(buffer.bytes >> 20) +
                         ".00MiB.");
}

void Execute(Words words) {
  if (words[6] != 0) Delete(At<Buffer>(At<Words>(words[4])[0]));
  At<Words>(words[7])[0] = NewBuffer(words[2]);
}

void Describe(Words words, const char* text, size_t size) {
  words[3] = reinterpret_cast<uint64_t>(text);
  words[4] = size;
}

void MemoryStats(Words words) {
  words[3] = arena.used;
  words[20] = arena.reserved;
  words[21] = 1;
}

struct Table {
  uint64_t header[4] = {sizeof(Table)};
  int major_version = std::getenv("CUDASIM_PJRT_NEXT_MAJOR") != nullptr ? 1 : 0;
  int minor_version = 115;
  void* (*functions[140])(Words) = {};
};

template <auto kAction>
void* Succeeding(Words words) {
  kAction(words);
  return nullptr;
}

Table MakeTable() {
  Table table;
  auto& functions = table.functions;
  functions[0] = Succeeding<[](Words words) { delete &At<std::string>(words[2]); }>;
  functions[1] = Succeeding<[](Words words) {
    Describe(words, At<std::string>(words[2]).data(), At<std::string>(words[2]).size());
  }>;
  functions[2] = Succeeding<[](Words words) { words[3] = 8; }>;
  functions[7] = EventError;
  functions[22] = Succeeding<[](Words words) { words[14] = NewBuffer(words[6]); }>;
  functions[31] = Succeeding<[](Words words) { words[3] = 0; }>;
  functions[34] = Succeeding<MemoryStats>;
  functions[36] = Succeeding<[](Words words) { Describe(words, "device", 6); }>;
  functions[55] = Succeeding<Execute>;
  functions[58] = Succeeding<[](Words words) { Delete(At<Buffer>(words[2])), delete &At<Buffer>(words[2]); }>;
  functions[64] = Succeeding<[](Words words) { words[3] = At<Buffer>(words[2]).bytes; }>;
  functions[67] = Succeeding<[](Words words) { Delete(At<Buffer>(words[2])); }>;
  functions[68] = Succeeding<[](Words words) { words[3] = At<Buffer>(words[2]).deleted ? 1 : 0; }>;
  for (const int does_nothing : {5, 40, 50}) functions[does_nothing] = Succeeding<[](Words) {}>;
  for (const int answers_one : {6, 44, 65, 66})
    functions[answers_one] = Succeeding<[](Words words) { words[3] = 1; }>;
  for (const int answers_itself : {51, 72})
    functions[answers_itself] = Succeeding<[](Words words) { words[3] = words[2]; }>;
  return table;
}

}  // namespace

extern "C" const void* GetPjrtApi() {
  static const Table table = MakeTable();
  return &table;
}

extern "C" void TakeArena(uint64_t bytes) {
  arena.limit = bytes;
  arena.Free(arena.Allocate(bytes));
}
