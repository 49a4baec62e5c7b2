// cuTENSOR. Each of its symbols has the version of the release that brought it.
LIBRARY("cuTENSOR", kOwning, "libcutensor", .prefix = "cutensor")
#define SONAMES "libcutensor.1.7.0", "libcutensor.2.0.0", "libcutensor.2.1.1", "libcutensor.2.3.0"
RESULT(3, "allocation failed", kOutOfMemory)

PAIR(cutensorHandle_t, "cuTENSOR handle", 0, cutensorCreate, 1, 0, cutensorDestroy)
PAIR(cutensorPlan_t, "cuTENSOR plan", 0, cutensorCreatePlan, 5, 1, cutensorDestroyPlan)
PAIR(cutensorTensorDescriptor_t, "cuTENSOR tensor descriptor", kDescriptor, cutensorCreateTensorDescriptor, 7, 1, cutensorDestroyTensorDescriptor)
PAIR(cutensorBlockSparseTensorDescriptor_t, "cuTENSOR block-sparse tensor descriptor", kDescriptor, cutensorCreateBlockSparseTensorDescriptor, 9, 1, cutensorDestroyBlockSparseTensorDescriptor)
PAIR(cutensorPlanPreference_t, "cuTENSOR plan preference", kDescriptor, cutensorCreatePlanPreference, 4, 1, cutensorDestroyPlanPreference)
PAIR(cutensorOperationDescriptor_t, "cuTENSOR operation descriptor", kDescriptor, cutensorCreateElementwiseTrinary, 16, 1, cutensorDestroyOperationDescriptor)
HOOK(cutensorCreateElementwiseBinary, 12, kCreates, cutensorOperationDescriptor_t, 1)
HOOK(cutensorCreatePermutation, 8, kCreates, cutensorOperationDescriptor_t, 1)
HOOK(cutensorCreateContraction, 14, kCreates, cutensorOperationDescriptor_t, 1)
HOOK(cutensorCreateReduction, 12, kCreates, cutensorOperationDescriptor_t, 1)
HOOK(cutensorCreateContractionTrinary, 17, kCreates, cutensorOperationDescriptor_t, 1)
HOOK(cutensorCreateBlockSparseContraction, 14, kCreates, cutensorOperationDescriptor_t, 1)
