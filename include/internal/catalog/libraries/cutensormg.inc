// cuTENSORMg, which reports name as a part of cuTENSOR.
LIBRARY("cuTENSOR", kOwning, "libcutensorMg", .prefix = "cutensorMg")
#define SONAMES "libcutensorMg.1.4.0"
RESULT(3, "allocation failed", kOutOfMemory)

PAIR(cutensorMgHandle_t, "cuTENSORMg handle", 0, cutensorMgCreate, 3, 0, cutensorMgDestroy)
PAIR(cutensorMgCopyPlan_t, "cuTENSORMg copy plan", 0, cutensorMgCreateCopyPlan, 5, 1, cutensorMgDestroyCopyPlan)
PAIR(cutensorMgContractionPlan_t, "cuTENSORMg contraction plan", 0, cutensorMgCreateContractionPlan, 6, 1, cutensorMgDestroyContractionPlan)
PAIR(cutensorMgTensorDescriptor_t, "cuTENSORMg tensor descriptor", kDescriptor, cutensorMgCreateTensorDescriptor, 11, 1, cutensorMgDestroyTensorDescriptor)
PAIR(cutensorMgCopyDescriptor_t, "cuTENSORMg copy descriptor", kDescriptor, cutensorMgCreateCopyDescriptor, 6, 1, cutensorMgDestroyCopyDescriptor)
PAIR(cutensorMgContractionFind_t, "cuTENSORMg algorithm choice", kDescriptor, cutensorMgCreateContractionFind, 3, 1, cutensorMgDestroyContractionFind)
PAIR(cutensorMgContractionDescriptor_t, "cuTENSORMg contraction descriptor", kDescriptor, cutensorMgCreateContractionDescriptor, 11, 1, cutensorMgDestroyContractionDescriptor)
