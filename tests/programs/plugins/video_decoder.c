// Stands in for libnvcuvid, which takes GPU memory without CUDA's allocation calls.
void cuvidCreateDecoder(void) {}
