// The driver's function types, including those that the toolkit in use hides or does not have yet.
#pragma once

// Reveals the types of the older versions of each call.
#define __CUDA_API_VERSION_INTERNAL
#include <cudaTypedefs.h>

// The interop headers would need OpenGL's, EGL's and VDPAU's. Their objects are integers and pointers.
using PFN_cuGraphicsGLRegisterBuffer_v3000 = CUresult (*)(CUgraphicsResource*, unsigned, unsigned);
using PFN_cuGraphicsGLRegisterImage_v3000 = CUresult (*)(CUgraphicsResource*, unsigned, unsigned, unsigned);
using PFN_cuGraphicsEGLRegisterImage_v7000 = CUresult (*)(CUgraphicsResource*, void*, unsigned);
using PFN_cuGraphicsVDPAURegisterVideoSurface_v3010 = CUresult (*)(CUgraphicsResource*, unsigned, unsigned);
using PFN_cuGraphicsVDPAURegisterOutputSurface_v3010 = CUresult (*)(CUgraphicsResource*, unsigned, unsigned);
using PFN_cuEventCreateFromEGLSync_v9000 = CUresult (*)(CUevent*, void*, unsigned);
using PFN_cuGLCtxCreate_v2000 = CUresult (*)(CUcontext*, unsigned, CUdevice);
using PFN_cuGLCtxCreate_v3020 = PFN_cuGLCtxCreate_v2000;
using PFN_cuVDPAUCtxCreate_v3010 = CUresult (*)(CUcontext*, unsigned, CUdevice, unsigned, void*);
using PFN_cuVDPAUCtxCreate_v3020 = PFN_cuVDPAUCtxCreate_v3010;

// A preload built with older headers serves newer programs too.
#if CUDA_VERSION < 12010
using PFN_cuMulticastCreate_v12010 = CUresult (*)(CUmemGenericAllocationHandle*, const void*);
#endif
#if CUDA_VERSION < 12020
using PFN_cuGraphAddNode_v12020 = CUresult (*)(CUgraphNode*, CUgraph, const CUgraphNode*, size_t, void*);
#endif
#if CUDA_VERSION < 12030
using PFN_cuGraphAddNode_v12030 = CUresult (*)(CUgraphNode*, CUgraph, const CUgraphNode*, const void*, size_t,
                                               void*);
using PFN_cuStreamBeginCaptureToGraph_v12030 = CUresult (*)(CUstream, CUgraph, const CUgraphNode*,
                                                            const void*, size_t, CUstreamCaptureMode);
using PFN_cuStreamBeginCaptureToGraph_v12030_ptsz = PFN_cuStreamBeginCaptureToGraph_v12030;
#endif
#if CUDA_VERSION < 12040
using CUgreenCtx = struct CUgreenCtx_st*;
using PFN_cuGreenCtxCreate_v12040 = CUresult (*)(CUgreenCtx*, void*, CUdevice, unsigned);
using PFN_cuGreenCtxDestroy_v12040 = CUresult (*)(CUgreenCtx);
using PFN_cuCtxFromGreenCtx_v12040 = CUresult (*)(CUcontext*, CUgreenCtx);
#endif
#if CUDA_VERSION < 12050
using PFN_cuCtxCreate_v12050 = CUresult (*)(CUcontext*, void*, unsigned, CUdevice);
using PFN_cuGreenCtxStreamCreate_v12050 = CUresult (*)(CUstream*, CUgreenCtx, unsigned, int);
#endif
