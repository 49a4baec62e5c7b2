// Describes devices and the system, and lists the program's pools.
#include "preload/monitor/devices.h"

#include <sys/utsname.h>

#include "preload/base/proc_files.h"
#include "preload/cuda/driver.h"

namespace cudaledger::preload {
namespace {

std::string_view FirstLine(std::string_view text) { return First(text, text.find('\n')); }

Text<96> DriverVersion(std::span<char> buffer) {
  Text<96> version = NvmlDriverVersion();
  // "NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.104.05  Sat Aug 19 ..."
  std::string_view words = version.empty() ? FirstLine(ReadFile("/proc/driver/nvidia/version", buffer)) : "";
  while (version.empty() && !words.empty()) {
    const std::string_view word = First(words, words.find(' '));
    if (word.find('.') != word.npos && word.find_first_not_of("0123456789.") == word.npos)
      version.Assign(word);
    words = After(words, word.size() + 1);
  }
  if (int cuda = 0; version.empty() && Driver::Get().query_cuDriverGetVersion(&cuda) == CUDA_SUCCESS)
    version.Format("for CUDA %d.%d", cuda / 1000, cuda % 1000 / 10);
  return version;
}

Text<384> System(std::span<char> buffer) {
  Text<384> system;
  if (utsname names; uname(&names) == 0) system.Format("Linux %s", names.release);
  constexpr std::string_view kKey = "PRETTY_NAME=";
  std::string_view name = ReadFile("/etc/os-release", buffer);
  name = FirstLine(After(After(name, name.find(kKey)), kKey.size()));
  if (name.size() >= 2 && name.starts_with('"')) name = First(After(name, 1), name.size() - 2);
  if (!name.empty()) system.Append(", ").Append(name);
  // "# R36 (release), REVISION: 4.3, GCID: ..."
  const std::string_view tegra = After(FirstLine(ReadFile("/etc/nv_tegra_release", buffer)), 2);
  if (!tegra.empty()) system.Append(", Jetson Linux ").Append(First(tegra, tegra.find(", GCID")));
  return system;
}

bool DriverSaysNumaNode(int ordinal) {
  // CU_DEVICE_ATTRIBUTE_NUMA_CONFIG and CU_DEVICE_NUMA_CONFIG_NUMA_NODE, which CUDA 12.0's headers lack.
  constexpr auto kNumaConfig = static_cast<CUdevice_attribute>(130);
  constexpr int kNumaNode = 1;
  int config = 0;
  return Driver::Get().query_cuDeviceGetAttribute(&config, kNumaConfig, ordinal) == CUDA_SUCCESS &&
         config == kNumaNode;
}

}  // namespace

void Devices::DescribeSystem() {
  const Scratch<ByteBuffer<4096>> buffer;
  if (!buffer) return;
  if (const Text<96> version = DriverVersion(buffer->bytes); !version.empty())
    ledger_.strings.AddMetadata(format::kMetadataDriverVersion, version.view());
  ledger_.strings.AddMetadata(format::kMetadataSystem, System(buffer->bytes).view());
}

void Devices::Describe(int ordinal) {
  Device* device = Find(ordinal);
  if (device == nullptr || device->claimed.exchange(true)) return;
  const Driver& driver = Driver::Get();
  size_t total = 0;
  int integrated = 0;
  char name[128] = {};
  const CUresult named = driver.query_cuDeviceGetName(name, static_cast<int>(sizeof name) - 1, ordinal);
  if (named == CUDA_ERROR_INVALID_DEVICE) return;
  driver.query_cuDeviceTotalMem_v2(&total, ordinal);
  driver.query_cuDeviceGetAttribute(&integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED, ordinal);
  device->nvml = NvmlDevice(ordinal);
  device->total = total;
  device->integrated = integrated != 0;
  device->numa_node = DriverSaysNumaNode(ordinal) || device->nvml.IsNumaNode();
  device->described = true;

  const Text<40> uuid = UuidOf(ordinal);
  if (uuid.empty()) return;
  Text<192> fact;
  fact.Format("%d %s-%s %s", ordinal, device->nvml.is_mig_instance() ? "MIG" : "GPU", uuid.c_str(), name);
  ledger_.strings.AddMetadata(format::kMetadataDevice, fact.view());
}

void Devices::AddPool(CUmemoryPool pool, int ordinal) {
  const LockGuard locked(lock_);
  if (!locked) return;
  // A call through the runtime is seen again at the driver.
  if (ordinal >= 0 && std::ranges::find(pools_, pool, &Pool::handle) == pools_.end())
    static_cast<void>(pools_.Push({pool, ordinal}));
}

int Devices::RemovePool(CUmemoryPool pool) {
  const LockGuard locked(lock_);
  if (!locked) return -1;
  Pool* found = std::ranges::find(pools_, pool, &Pool::handle);
  if (found == pools_.end()) return -1;
  const int ordinal = found->ordinal;
  *found = pools_.Pop();
  return ordinal;
}

std::optional<Devices::Pool> Devices::PoolAt(size_t index) {
  const LockGuard locked(lock_);
  return locked && index < pools_.size() ? std::optional(pools_[index]) : std::nullopt;
}

}  // namespace cudaledger::preload
