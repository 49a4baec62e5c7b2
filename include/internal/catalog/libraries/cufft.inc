// cuFFT. A plan is a small integer, and takes its memory when it is made.
LIBRARY("cuFFT", kOwning, "libcufft libcufftw libcufftMp", .prefix = "cufft",
        .static_symbols = "cufftPlan1d cufftPlan2d cufftPlan3d cufftPlanMany cufftXtMakePlanMany cufftMakePlan1d "
                          "cufftMakePlan2d cufftMakePlan3d cufftMakePlanMany cufftMakePlanMany64")
#define SONAMES "libcufft.so.10.0", "libcufft.so.10", "libcufft.so.11", "libcufft.so.12", "libcufft.so.13", \
  "libcufft.so.14"
RESULT(2, "allocation failed", kOutOfMemory)

KIND(kCufftPlan, "cufft_plan", "cuFFT plan", "cuFFT plans", kLibraryHandle | kSmallInteger, nullptr, "cufftDestroy")
HOOK(cufftCreate, , (int*), CreatesOwner<kCufftPlan>)
HOOK(cufftPlan1d, , (int*, int, int, int), CreatesOwner<kCufftPlan>)
HOOK(cufftPlan2d, , (int*, int, int, int), CreatesOwner<kCufftPlan>)
HOOK(cufftPlan3d, , (int*, int, int, int, int), CreatesOwner<kCufftPlan>)
HOOK(cufftPlanMany, , (int*, int, int*, int*, int, int, int*, int, int, int, int), CreatesOwner<kCufftPlan>)
HOOK(cufftMakePlan1d, , (int, int, int, int, size_t*), AllocatesFor<kCufftPlan>)
HOOK(cufftMakePlan2d, , (int, int, int, int, size_t*), AllocatesFor<kCufftPlan>)
HOOK(cufftMakePlan3d, , (int, int, int, int, int, size_t*), AllocatesFor<kCufftPlan>)
HOOK(cufftMakePlanMany, , (int, int, int*, int*, int, int, int*, int, int, int, int, size_t*), AllocatesFor<kCufftPlan>)
HOOK(cufftMakePlanMany64, , (int, int, Long*, Long*, Long, Long, Long*, Long, Long, int, Long, size_t*), AllocatesFor<kCufftPlan>)
HOOK(cufftXtMakePlanMany, , (int, int, Long*, Long*, Long, Long, int, Long*, Long, Long, int, Long, size_t*, int), AllocatesFor<kCufftPlan>)
HOOK(cufftDestroy, , (int), ReleasesOwner<kCufftPlan>)
