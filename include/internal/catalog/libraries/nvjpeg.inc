// nvJPEG. A state takes its buffers when it first decodes or encodes.
LIBRARY("nvJPEG", kOwning, "libnvjpeg", .prefix = "nvjpeg")
#define SONAMES "libnvjpeg.so.10.0", "libnvjpeg.so.10", "libnvjpeg.so.11", "libnvjpeg.so.12", "libnvjpeg.so.13", \
  "libnvjpeg.so.14", "libnvjpeg.so.15"
RESULT(5, "allocation failed", kOutOfMemory)

PAIR(nvjpegHandle_t, "nvJPEG handle", 0, nvjpegCreate, 3, 2, nvjpegDestroy)
HOOK(nvjpegCreateSimple, 1, kCreates, nvjpegHandle_t, 0)
HOOK(nvjpegCreateEx, 5, kCreates, nvjpegHandle_t, 4)
HOOK(nvjpegCreateExV2, 5, kCreates, nvjpegHandle_t, 4)
PAIR(nvjpegJpegDecoder_t, "nvJPEG decoder", 0, nvjpegDecoderCreate, 3, 2, nvjpegDecoderDestroy)
PAIR(nvjpegEncoderParams_t, "nvJPEG encoder parameter object", 0, nvjpegEncoderParamsCreate, 3, 1, nvjpegEncoderParamsDestroy)
PAIR(nvjpegJpegStream_t, "nvJPEG bitstream", 0, nvjpegJpegStreamCreate, 2, 1, nvjpegJpegStreamDestroy)
PAIR(nvjpegDecodeParams_t, "nvJPEG decoder parameter object", kDescriptor, nvjpegDecodeParamsCreate, 2, 1, nvjpegDecodeParamsDestroy)

PAIR(nvjpegJpegState_t, "nvJPEG decoder state", 0, nvjpegJpegStateCreate, 2, 1, nvjpegJpegStateDestroy)
HOOK(nvjpegDecoderStateCreate, 3, kCreates, nvjpegJpegState_t, 2)
HOOK(nvjpegDecode, 7, kUses, nvjpegJpegState_t, 1)
HOOK(nvjpegDecodeBatched, 6, kUses, nvjpegJpegState_t, 1)
HOOK(nvjpegDecodeBatchedEx, 7, kUses, nvjpegJpegState_t, 1)
HOOK(nvjpegDecodeBatchedInitialize, 5, kUses, nvjpegJpegState_t, 1)
HOOK(nvjpegDecodeBatchedParseJpegTables, 4, kUses, nvjpegJpegState_t, 1)
HOOK(nvjpegDecodeBatchedPreAllocate, 7, kUses, nvjpegJpegState_t, 1)
HOOK(nvjpegDecodeJpeg, 7, kUses, nvjpegJpegState_t, 2)
HOOK(nvjpegDecodeJpegDevice, 5, kUses, nvjpegJpegState_t, 2)
HOOK(nvjpegDecodeJpegHost, 5, kUses, nvjpegJpegState_t, 2)
HOOK(nvjpegDecodeJpegTransferToDevice, 5, kUses, nvjpegJpegState_t, 2)

PAIR(nvjpegEncoderState_t, "nvJPEG encoder state", 0, nvjpegEncoderStateCreate, 3, 1, nvjpegEncoderStateDestroy)
HOOK(nvjpegEncoderStateCreateWithBackend, 4, kCreates, nvjpegEncoderState_t, 1)
HOOK(nvjpegEncode, 9, kUses, nvjpegEncoderState_t, 1)
HOOK(nvjpegEncodeImage, 8, kUses, nvjpegEncoderState_t, 1)
HOOK(nvjpegEncodeYUV, 8, kUses, nvjpegEncoderState_t, 1)

PAIR(nvjpegBufferDevice_t, "nvJPEG device buffer", 0, nvjpegBufferDeviceCreate, 3, 2, nvjpegBufferDeviceDestroy)
HOOK(nvjpegBufferDeviceCreateV2, 3, kCreates, nvjpegBufferDevice_t, 2)
HOOK(nvjpegBufferDeviceResize, 3, kUses, nvjpegBufferDevice_t, 0)

PAIR(nvjpegBufferPinned_t, "nvJPEG pinned buffer", 0, nvjpegBufferPinnedCreate, 3, 2, nvjpegBufferPinnedDestroy)
HOOK(nvjpegBufferPinnedCreateV2, 3, kCreates, nvjpegBufferPinned_t, 2)
HOOK(nvjpegBufferPinnedResize, 3, kUses, nvjpegBufferPinned_t, 0)
