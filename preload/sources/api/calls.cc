// The C API's one export.
#include "preload/sources/api/calls.h"

namespace api = cudaledger::preload::api;

const cudaledger_calls cudaledger_exported_calls = {
    sizeof(cudaledger_calls),   api::Checkpoint,  api::AliveSince, api::Name,     api::Keep,
    api::BeginKeeping,          api::EndKeeping,  api::PoolAlloc,  api::PoolFree, api::PoolClear,
    api::AliveSinceWithTensors, api::DescribeCell};
