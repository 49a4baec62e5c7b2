// Prints error messages, which may quote text from the traced program.
#include "analyzer/cli/invocation.h"

#include <iostream>

#include "analyzer/cli/progress.h"
#include "analyzer/render/phrases.h"

namespace cudaledger::analyzer {

void Complain(std::string_view message) {
  Progress::Hide();
  std::cerr << "cudaledger: " + Printable(message) + "\n";
}

int Refuse(const absl::Status& status) {
  Complain(std::string(status.message()));
  return kUsageError;
}

}  // namespace cudaledger::analyzer
