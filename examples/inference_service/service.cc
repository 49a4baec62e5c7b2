// An inference service that holds weights, a cache and requests in flight, and leaks on one rare path.
//
//   inference_service [--fixed] [--host] [SECONDS]
#include <cuda_runtime_api.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <string_view>
#include <thread>
#include <vector>

namespace {

constexpr size_t kRequestBytes = 1 << 20;
// At most 1.2 GiB is ever leaked, however long the service runs.
constexpr int kMostFaults = 1200;

struct Options {
  bool fixed = false;
  bool on_host = false;
  double seconds = 6;
};

void Check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "A CUDA call failed with error %d.\n", status);
  std::exit(1);
}

class Service {
 public:
  explicit Service(const Options& options) : options_(options) {
    for (void*& layer : weights_) Check(cudaMalloc(&layer, 8 << 20));
    Check(cudaStreamCreate(&stream_));
  }

  ~Service() {
    while (!in_flight_.empty()) Finish();
    for (const auto& [shape, workspace] : workspaces_) cudaFree(workspace);
    for (void* layer : weights_) cudaFree(layer);
    cudaStreamDestroy(stream_);
  }

  void Accept(int id) {
    void*& workspace = workspaces_[id % 24];
    if (workspace == nullptr) Check(cudaMalloc(&workspace, 2 << 20));

    Request& request = in_flight_.emplace_back();
    request.timed_out = id % 10 == 9 && id / 10 < kMostFaults;
    Check(cudaMalloc(&request.input, kRequestBytes));
    Check(cudaEventCreate(&request.done));
    Check(cudaMemsetAsync(request.input, id, kRequestBytes, stream_));
    Check(cudaEventRecord(request.done, stream_));
    if (in_flight_.size() > 4) Finish();
  }

 private:
  struct Request {
    void* input;
    cudaEvent_t done;
    bool timed_out;
  };

  void Finish() {
    const Request request = in_flight_.front();
    in_flight_.pop_front();
    Check(cudaStreamSynchronize(stream_));
    if (request.timed_out && !options_.fixed) {
      // The fault on the device: an early return.
      if (!options_.on_host) return;
      // The fault on the host: a copy for a retry that never comes.
      retries_.emplace_back(kRequestBytes, 1);
    }
    Check(cudaEventDestroy(request.done));
    Check(cudaFree(request.input));
  }

  const Options options_;
  void* weights_[32];
  cudaStream_t stream_;
  std::map<int, void*> workspaces_;  // By the shape of the input.
  std::deque<Request> in_flight_;
  std::vector<std::vector<char>> retries_;
};

}  // namespace

int main(int argc, char** argv) {
  Options options;
  for (int i = 1; i < argc; ++i) {
    const std::string_view word = argv[i];
    if (word == "--fixed") {
      options.fixed = true;
    } else if (word == "--host") {
      options.on_host = true;
    } else if (options.seconds = std::atof(argv[i]); !(options.seconds > 0)) {
      std::fprintf(stderr, "Usage: %s [--fixed] [--host] [SECONDS]\n", argv[0]);
      return 2;
    }
  }

  Service service(options);
  const auto start = std::chrono::steady_clock::now();
  int requests = 0;
  while (std::chrono::steady_clock::now() - start < std::chrono::duration<double>(options.seconds)) {
    service.Accept(requests++);
    std::this_thread::sleep_until(start + requests * std::chrono::milliseconds(5));
  }
  std::printf("Served %d requests.\n", requests);
}
