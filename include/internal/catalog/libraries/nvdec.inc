// NVDEC. Its symbols have no versions. cuvidParseVideoData has no hook, since what the program makes in its
// callbacks is not the parser's.
LIBRARY("NVDEC", kOwning, "libnvcuvid", .prefix = "cuvid")
#define SONAMES
RESULT(2, "out of memory", kOutOfMemory)

PAIR(CUvideodecoder, "video decoder", kMeasured, cuvidCreateDecoder, 2, 0, cuvidDestroyDecoder)
HOOK(cuvidDecodePicture, 2, kUses, CUvideodecoder, 0)
HOOK(cuvidReconfigureDecoder, 2, kUses, CUvideodecoder, 0)

PAIR(CUvideoparser, "video parser", 0, cuvidCreateVideoParser, 2, 0, cuvidDestroyVideoParser)
PAIR(CUvideoctxlock, "video context lock", kDescriptor, cuvidCtxLockCreate, 2, 0, cuvidCtxLockDestroy)
PAIR(CUvideosource, "video source", 0, cuvidCreateVideoSource, 3, 0, cuvidDestroyVideoSource)
HOOK(cuvidCreateVideoSourceW, 3, kCreates, CUvideosource, 0)

// Its header has no type for this one.
OBJECT(cuvidMappedFrame, "mapped video frame", 0, cuvidUnmapVideoFrame)
HOOK(cuvidMapVideoFrame64, 5, kCreatesPart, cuvidMappedFrame, 2, .parent = CUvideodecoder)
HOOK(cuvidUnmapVideoFrame64, 2, kReleases, cuvidMappedFrame, 1)
UNTRACKED(cuvidMapVideoFrame, all, "32-bit interface; the header gives 64-bit programs the other")
UNTRACKED(cuvidUnmapVideoFrame, all, "32-bit interface")
