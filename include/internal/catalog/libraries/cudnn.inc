// cuDNN. Its front end passes each call on to one of its parts.
LIBRARY("cuDNN", kOwning,
        "libcudnn libcudnn_graph libcudnn_heuristic libcudnn_ext libcudnn_engines_* libcudnn_ops libcudnn_cnn "
        "libcudnn_adv libcudnn_ops_infer libcudnn_cnn_infer libcudnn_adv_infer libcudnn_ops_train "
        "libcudnn_cnn_train libcudnn_adv_train",
        .prefix = "cudnn")
#define SONAMES "libcudnn.so.7", "libcudnn.so.8", "libcudnn.so.9", "libcudnn.so.10", "libcudnn.so.11", \
  "libcudnn_graph.so.9", "libcudnn_ops.so.9", "libcudnn_cnn.so.9", "libcudnn_adv.so.9", \
  "libcudnn_ops_infer.so.8", "libcudnn_cnn_infer.so.8", "libcudnn_cnn_train.so.8", "libcudnn_adv_infer.so.8", \
  "libcudnn_adv_train.so.8"

KIND(kCudnnHandle, "cudnn_handle", "cuDNN handle", "cuDNN handles", kLibraryHandle, nullptr, "cudnnDestroy")
HOOK(cudnnCreate, 1, kCreates, kCudnnHandle, 0)
HOOK(cudnnDestroy, 1, kReleases, kCudnnHandle, 0)

OBJECT(cudnnBackendDescriptor_t, "cuDNN backend descriptor", kDescriptor, cudnnBackendDestroyDescriptor)
HOOK(cudnnBackendCreateDescriptor, 2, kCreatesBackendDescriptor, cudnnBackendDescriptor_t, 1)
HOOK(cudnnBackendFinalize, 1, kUses, cudnnBackendDescriptor_t, 0)
HOOK(cudnnBackendDestroyDescriptor, 1, kReleases, cudnnBackendDescriptor_t, 0)

PAIR(cudnnTensorDescriptor_t, "cuDNN tensor descriptor", kDescriptor, cudnnCreateTensorDescriptor, 1, 0, cudnnDestroyTensorDescriptor)
PAIR(cudnnTensorTransformDescriptor_t, "cuDNN transform descriptor", kDescriptor, cudnnCreateTensorTransformDescriptor, 1, 0, cudnnDestroyTensorTransformDescriptor)
PAIR(cudnnOpTensorDescriptor_t, "cuDNN operation descriptor", kDescriptor, cudnnCreateOpTensorDescriptor, 1, 0, cudnnDestroyOpTensorDescriptor)
PAIR(cudnnReduceTensorDescriptor_t, "cuDNN reduction descriptor", kDescriptor, cudnnCreateReduceTensorDescriptor, 1, 0, cudnnDestroyReduceTensorDescriptor)
PAIR(cudnnFilterDescriptor_t, "cuDNN filter descriptor", kDescriptor, cudnnCreateFilterDescriptor, 1, 0, cudnnDestroyFilterDescriptor)
PAIR(cudnnPoolingDescriptor_t, "cuDNN pooling descriptor", kDescriptor, cudnnCreatePoolingDescriptor, 1, 0, cudnnDestroyPoolingDescriptor)
PAIR(cudnnActivationDescriptor_t, "cuDNN activation descriptor", kDescriptor, cudnnCreateActivationDescriptor, 1, 0, cudnnDestroyActivationDescriptor)
PAIR(cudnnLRNDescriptor_t, "cuDNN LRN descriptor", kDescriptor, cudnnCreateLRNDescriptor, 1, 0, cudnnDestroyLRNDescriptor)
PAIR(cudnnSpatialTransformerDescriptor_t, "cuDNN spatial transformer descriptor", kDescriptor, cudnnCreateSpatialTransformerDescriptor, 1, 0, cudnnDestroySpatialTransformerDescriptor)
PAIR(cudnnDropoutDescriptor_t, "cuDNN dropout descriptor", kDescriptor, cudnnCreateDropoutDescriptor, 1, 0, cudnnDestroyDropoutDescriptor)
PAIR(cudnnRNNDescriptor_t, "cuDNN RNN descriptor", kDescriptor, cudnnCreateRNNDescriptor, 1, 0, cudnnDestroyRNNDescriptor)
PAIR(cudnnRNNDataDescriptor_t, "cuDNN RNN data descriptor", kDescriptor, cudnnCreateRNNDataDescriptor, 1, 0, cudnnDestroyRNNDataDescriptor)
PAIR(cudnnSeqDataDescriptor_t, "cuDNN sequence descriptor", kDescriptor, cudnnCreateSeqDataDescriptor, 1, 0, cudnnDestroySeqDataDescriptor)
PAIR(cudnnAttnDescriptor_t, "cuDNN attention descriptor", kDescriptor, cudnnCreateAttnDescriptor, 1, 0, cudnnDestroyAttnDescriptor)
PAIR(cudnnCTCLossDescriptor_t, "cuDNN CTC loss descriptor", kDescriptor, cudnnCreateCTCLossDescriptor, 1, 0, cudnnDestroyCTCLossDescriptor)
PAIR(cudnnConvolutionDescriptor_t, "cuDNN convolution descriptor", kDescriptor, cudnnCreateConvolutionDescriptor, 1, 0, cudnnDestroyConvolutionDescriptor)
PAIR(cudnnFusedOpsConstParamPack_t, "cuDNN constant parameter pack", kDescriptor, cudnnCreateFusedOpsConstParamPack, 2, 0, cudnnDestroyFusedOpsConstParamPack)
PAIR(cudnnFusedOpsVariantParamPack_t, "cuDNN variant parameter pack", kDescriptor, cudnnCreateFusedOpsVariantParamPack, 2, 0, cudnnDestroyFusedOpsVariantParamPack)
PAIR(cudnnFusedOpsPlan_t, "cuDNN fused plan", kDescriptor, cudnnCreateFusedOpsPlan, 2, 0, cudnnDestroyFusedOpsPlan)

// Until cuDNN 8.
PAIR(cudnnAlgorithmDescriptor_t, "cuDNN algorithm descriptor", kDescriptor, cudnnCreateAlgorithmDescriptor, 1, 0, cudnnDestroyAlgorithmDescriptor)
PAIR(cudnnPersistentRNNPlan_t, "cuDNN persistent RNN plan", 0, cudnnCreatePersistentRNNPlan, 4, 3, cudnnDestroyPersistentRNNPlan)
UNTRACKED(cudnnCreateAlgorithmPerformance, all, "fills an array with results of a few bytes each; removed in cuDNN 9")
UNTRACKED(cudnnDestroyAlgorithmPerformance, all, "releases that array")
