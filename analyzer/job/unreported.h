// What a process has to tell beyond what the other ranks have told.
#pragma once

#include "analyzer/job/summary_lock.h"
#include "analyzer/model/report.h"

namespace cudaledger::analyzer {

struct News {
  Process process;     // With only what is new, or of which there is far more.
  bool grows = false;  // In a way that no other has told of.
  Topics topics;       // Of these.
};

News NewsOf(const Process& process, const Topics& told);

}  // namespace cudaledger::analyzer
