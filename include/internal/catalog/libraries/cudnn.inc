// cuDNN. Its front end passes each call on to one of its parts.
LIBRARY("cuDNN", kOwning,
        "libcudnn libcudnn_graph libcudnn_heuristic libcudnn_ext libcudnn_engines_* libcudnn_ops libcudnn_cnn "
        "libcudnn_adv libcudnn_ops_infer libcudnn_cnn_infer libcudnn_adv_infer libcudnn_ops_train "
        "libcudnn_cnn_train libcudnn_adv_train",
        .prefix = "cudnn")
#define SONAMES "libcudnn.so.7", "libcudnn.so.8", "libcudnn.so.9", "libcudnn.so.10", "libcudnn.so.11", \
  "libcudnn_graph.so.9", "libcudnn_ops_infer.so.8"

PAIR(kCudnnHandle, "cudnn_handle", "cuDNN handle", cudnnCreate, (void**), cudnnDestroy)
