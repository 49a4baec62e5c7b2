// The variables of each launcher, and which counts when one has started another.
#include <cstdlib>
#include <span>

#include "preload/base/scoped_guards.h"
#include "preload/base/text.h"
#include "preload/job/job_info.h"

namespace cudaledger::preload {
namespace {

// Of several names, the first that is set counts.
using Names = const char* const[3];

std::string_view Variable(const char* name) {
  const char* value = name == nullptr ? nullptr : std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string_view FirstOf(std::span<const char* const> names) {
  for (const char* name : names) {
    if (const std::string_view value = Variable(name); !value.empty()) return value;
  }
  return "";
}

int32_t Number(std::string_view text) {
  if (text.empty() || text.size() > 9 || text.find_first_not_of("0123456789") != std::string_view::npos)
    return -1;
  int32_t value = 0;
  for (const char digit : text) value = value * 10 + (digit - '0');
  return value;
}

bool InBatchJob() { return Variable("ENVIRONMENT") == "BATCH"; }

bool Always() { return true; }
bool UnderTorchrun() { return !Variable("TORCHELASTIC_RUN_ID").empty(); }
// Alone, RANK may be anything, such as that of a matrix.
bool RankHasCompany() {
  return !FirstOf({{"WORLD_SIZE", "LOCAL_RANK", "MASTER_ADDR", "MASTER_PORT"}}).empty();
}
bool OnFirstNode() { return Variable("NODE_RANK") == "0"; }
// srun --mpi sets these beside its own, which say more.
bool PmiIsNotSlurms() {
  return Variable("PMI_JOBID").empty() || Variable("SLURM_PROCID") != Variable("PMI_RANK");
}
bool PmixIsNotSlurms() { return !Variable("PMIX_NAMESPACE").starts_with("slurm."); }

// A shell with job control runs each command in a process group of its own. The task of `srun --pty` is in
// the group of its session's leader, and other tasks have no controlling terminal.
bool StartedByInteractiveShell() {
  return getpgrp() != getsid(0) && UniqueFd(open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

constexpr Names kSlurmSizes = {"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS", "SLURM_NPROCS"};

// The shell of `srun --pty bash` is task 0 of an ordinary step. SLURM_PTY_PORT alone does not show that,
// since every srun started from the shell inherits it. A step of one task loses nothing by having no rank.
bool InSlurmShell() {
  return !Variable("SLURM_PTY_PORT").empty() && Variable("SLURM_PROCID") == "0" &&
         (Number(FirstOf(kSlurmSizes)) <= 1 || StartedByInteractiveShell());
}

// A batch script and salloc's shell also have SLURM_PROCID. Their steps have no number, or a huge one.
bool InSlurmStep() {
  const std::string_view step = Variable("SLURM_STEP_ID");
  return (step.empty() ? !InBatchJob() : Number(step) >= 0) && !InSlurmShell();
}

struct Launcher {
  enum Trait : uint8_t {
    kUniqueId = 1,
    // Clusters also set these for a whole node, where mpirun may then start a larger world.
    kYields = 2,
    kScheduler = 4,
  };
  const char* name;
  bool (*applies)();
  unsigned traits;
  const char* rank;
  Names local_rank;
  Names world_size;
  Names id;
  const char* restart;
  const char* rendezvous;
};

// Inner launchers first: a process inherits the variables of the outer ones.
// clang-format off
constexpr Launcher kLaunchers[] = {
    {"torchrun", UnderTorchrun, 0, "RANK", {"LOCAL_RANK"}, {"WORLD_SIZE"},
     {"TORCHELASTIC_RUN_ID"}, "TORCHELASTIC_RESTART_COUNT", "MASTER_PORT"},
    {"environment", RankHasCompany, Launcher::kYields, "RANK", {"LOCAL_RANK"}, {"WORLD_SIZE"},
     {}, nullptr, "MASTER_PORT"},
    {"environment", OnFirstNode, Launcher::kYields, "LOCAL_RANK", {"LOCAL_RANK"}, {"WORLD_SIZE"},
     {}, nullptr, "MASTER_PORT"},
    {"openmpi", Always, Launcher::kUniqueId, "OMPI_COMM_WORLD_RANK", {"OMPI_COMM_WORLD_LOCAL_RANK"}, {"OMPI_COMM_WORLD_SIZE"},
     {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_ess_jobid"}, nullptr, nullptr},
    {"mvapich", Always, 0, "MV2_COMM_WORLD_RANK", {"MV2_COMM_WORLD_LOCAL_RANK"}, {"MV2_COMM_WORLD_SIZE"},
     {"MPIRUN_ID"}, nullptr, nullptr},
    {"pals", Always, Launcher::kUniqueId, "PALS_RANKID", {"PALS_LOCAL_RANKID"}, {"PMI_SIZE"},
     {"PALS_APID"}, nullptr, nullptr},
    {"pmi", PmiIsNotSlurms, Launcher::kUniqueId, "PMI_RANK", {"MPI_LOCALRANKID", "PMI_LOCAL_RANK"}, {"PMI_SIZE"},
     {"I_MPI_HYDRA_UUID", "PMI_JOBID", "PMI_KVSNAME"}, nullptr, nullptr},
    {"pmix", PmixIsNotSlurms, Launcher::kUniqueId, "PMIX_RANK", {"PMIX_LOCAL_RANK"}, {"PMIX_SIZE"},
     {"PMIX_NAMESPACE"}, nullptr, nullptr},
    {"slurm", InSlurmStep, Launcher::kUniqueId | Launcher::kScheduler, "SLURM_PROCID", {"SLURM_LOCALID"},
     {kSlurmSizes[0], kSlurmSizes[1], kSlurmSizes[2]}, {"SLURM_JOB_ID", "SLURM_JOBID"}, "SLURM_RESTART_COUNT", "SLURM_STEP_ID"},
};
// clang-format on
constexpr const char* kSchedulerIds[] = {"SLURM_JOB_ID", "SLURM_JOBID", "PBS_JOBID", "LSB_JOBID"};

int32_t RankUnder(const Launcher& launcher) {
  const int32_t rank = Number(Variable(launcher.rank));
  const int32_t size = Number(FirstOf(launcher.world_size));
  return launcher.applies() && (size < 0 || rank < size) ? rank : -1;
}

const Launcher* Innermost() {
  const Launcher* found = nullptr;
  for (const Launcher& launcher : kLaunchers) {
    if (RankUnder(launcher) < 0) continue;
    if (found == nullptr ||
        ((found->traits & Launcher::kYields) != 0 && (launcher.traits & Launcher::kScheduler) == 0 &&
         Number(FirstOf(launcher.world_size)) > Number(FirstOf(found->world_size)))) {
      found = &launcher;
    }
  }
  return found;
}

template <size_t kSize>
void Copy(std::string_view text, char (&field)[kSize]) {
  std::memcpy(field, text.data(), std::min(text.size(), kSize - 1));
}

}  // namespace

void ReadLauncher(format::JobInfo& job_info) {
  const std::string_view scheduled = FirstOf(kSchedulerIds);
  const Launcher* launcher = Innermost();
  Copy(scheduled, job_info.job_name);
  if (launcher == nullptr) {
    if (InBatchJob() && !scheduled.empty()) job_info.job = format::MixText(0, scheduled);
    return;
  }
  Copy(launcher->name, job_info.launcher);
  job_info.rank = RankUnder(*launcher);
  job_info.local_rank = Number(FirstOf(launcher->local_rank));
  job_info.world_size = Number(FirstOf(launcher->world_size));
  job_info.restart = Number(Variable(launcher->restart));
  job_info.rendezvous =
      format::MixText(static_cast<uint32_t>(job_info.world_size), Variable(launcher->rendezvous));

  const std::string_view id = FirstOf(launcher->id);
  if (id.empty() || (launcher->traits & Launcher::kUniqueId) == 0)
    job_info.flags |= format::JobInfo::kReusableJob;
  if (UnderTorchrun() && !Variable("TORCHELASTIC_MAX_RESTARTS").empty())
    job_info.flags |= format::JobInfo::kFromTorchrunAgent;
  if (!id.empty() && id != "none") {
    std::memset(job_info.job_name, 0, sizeof job_info.job_name);
    Copy(id, job_info.job_name);
  }
  job_info.job = format::MixText(0, scheduled);
  // All that a batch script starts is one run; a person with an allocation tries one step after another.
  if ((launcher->traits & Launcher::kScheduler) == 0) {
    job_info.job = format::MixText(format::MixText(job_info.job, launcher->name), id);
  } else if (!InBatchJob()) {
    job_info.job = format::Mix(job_info.job, job_info.rendezvous);
  }
}

}  // namespace cudaledger::preload
