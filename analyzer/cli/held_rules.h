// Prints the rules by which a site is `held`.
#pragma once

#include <ostream>

namespace cudaledger::analyzer {

void RenderHeldRules(std::ostream& out);

}  // namespace cudaledger::analyzer
