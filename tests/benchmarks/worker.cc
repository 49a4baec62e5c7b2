// Times workloads on request, so that processes under different tools can take short turns.
//
//   worker REQUESTS ANSWERS
//
// Each request is a line, "NAME SIZE THREADS SECONDS"; its answer is the nanoseconds for one pair.
// "leak EVENTS STACKS 0" leaves events alive instead, and "hoard BLOCKS BYTES 0" heap blocks.
#include <atomic>
#include <chrono>
#include <fstream>
#include <iostream>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "tests/benchmarks/workloads.h"

namespace benchmarks {
namespace {

using Clock = std::chrono::steady_clock;

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// Batches grow, so that a slow tool does not overrun and a fast one seldom reads the clock.
double Time(const Workload& work, double seconds) {
  const Clock::time_point start = Clock::now();
  int64_t pairs = 0;
  do {
    const int64_t batch = 16 + pairs / 4;
    work(batch);
    pairs += batch;
  } while (SecondsSince(start) < seconds);
  return SecondsSince(start) * 1e9 / static_cast<double>(pairs);
}

double TimeThreads(const std::vector<Workload>& works, double seconds) {
  std::vector<double> times(works.size());
  std::atomic<size_t> ready{0};
  std::atomic<size_t> finished{0};
  const auto run = [&](size_t index) {
    PinThread(static_cast<int>(index));
    // Volatile, so that the loop is not unrolled into two call sites.
    for (volatile bool warm = false;;) {
      times[index] = Time(works[index], warm ? seconds : seconds / 4);
      if (warm) break;
      warm = true;
      for (++ready; ready < works.size();) std::this_thread::yield();
    }
    // Every thread stays busy while any is timed.
    for (++finished; finished < works.size();) works[index](16);
  };
  std::vector<std::thread> threads;
  for (size_t index = 1; index < works.size(); ++index) threads.emplace_back(run, index);
  run(0);
  for (std::thread& thread : threads) thread.join();
  return std::accumulate(times.begin(), times.end(), 0.0) / static_cast<double>(times.size());
}

int Serve(std::istream& requests, std::ostream& answers) {
  std::vector<Workload> works;
  std::string made;
  std::string name;
  int64_t size = 0;
  int64_t threads = 0;
  for (double seconds = 0; requests >> name >> size >> threads >> seconds;) {
    if (name == "leak" || name == "hoard") {
      (name == "leak" ? Leak : Hoard)(size, threads);
      answers << 0 << std::endl;
      continue;
    }
    if (const std::string wanted = name + ' ' + std::to_string(size); wanted != made) {
      works.clear();
      made = wanted;
    }
    works.resize(threads);
    for (Workload& work : works) {
      if (!work) work = MakeWorkload(name, size);
      if (work) continue;
      std::cerr << "there is no workload named " << name << '\n';
      return 2;
    }
    answers << TimeThreads(works, seconds) << std::endl;
  }
  return 0;
}

}  // namespace
}  // namespace benchmarks

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: worker REQUESTS ANSWERS\n";
    return 2;
  }
  std::ifstream requests(argv[1]);
  std::ofstream answers(argv[2]);
  return benchmarks::Serve(requests, answers);
}
