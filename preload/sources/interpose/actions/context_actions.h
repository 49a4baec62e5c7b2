// What the rows for cuInit and for contexts of every sort do.
#pragma once

#include "preload/sources/interpose/actions/regular_actions.h"

namespace cudaledger::preload {

// The real call with its arguments bound, so that the actions below need not be templates.
class RealCall {
 public:
  template <class Function>
  explicit RealCall(const Function& function)
      : function_(&function),
        run_([](const void* erased) { return (*static_cast<const Function*>(erased))(); }) {}
  CUresult operator()() const { return run_(function_); }

 private:
  const void* function_;
  CUresult (*run_)(const void*);
};

CUresult CreateContext(const Call& call, RealCall real, CUcontext* context, CUdevice device);
CUresult CreateGreenContext(const Call& call, RealCall real, CUgreenCtx* context, CUdevice device);

struct InitializesDriver {
  static CUresult Run(const Call& call, PFN_cuInit_v2000 real, unsigned flags);
};

template <size_t kDevice>
struct CreatesContext {
  static CUresult Run(const Call& call, auto real, CUcontext* context, auto... rest) {
    return CreateContext(call, RealCall([&] { return real(context, rest...); }), context,
                         At<kDevice>(context, rest...));
  }
};

struct CreatesContextReference {
  static CUresult Run(const Call& call, PFN_cuCtxAttach_v2000 real, CUcontext* context, unsigned flags);
};

// cuCtxDestroy ends a context whatever its references; cuCtxDetach ends it with the last.
CUresult ReleaseContext(const Call& call, PFN_cuCtxDestroy_v4000 real, CUcontext context, bool destroy);
template <bool kDestroy>
struct ReleasesContext {
  static CUresult Run(const Call& call, auto real, CUcontext context) {
    return ReleaseContext(call, real, context, kDestroy);
  }
};

struct CreatesPrimaryReference {
  static CUresult Run(const Call& call, PFN_cuDevicePrimaryCtxRetain_v7000 real, CUcontext* context,
                      CUdevice device);
};
struct ReleasesPrimaryReference {
  static CUresult Run(const Call& call, PFN_cuDevicePrimaryCtxRelease_v7000 real, CUdevice device);
};
struct ResetsPrimary {
  static CUresult Run(const Call& call, PFN_cuDevicePrimaryCtxReset_v7000 real, CUdevice device);
};

struct CreatesGreenContext {
  static CUresult Run(const Call& call, auto real, CUgreenCtx* context, auto resources, CUdevice device,
                      unsigned flags) {
    return CreateGreenContext(call, RealCall([&] { return real(context, resources, device, flags); }),
                              context, device);
  }
};
struct ReleasesGreenContext {
  static CUresult Run(const Call& call, PFN_cuGreenCtxDestroy_v12040 real, CUgreenCtx context);
};

}  // namespace cudaledger::preload
