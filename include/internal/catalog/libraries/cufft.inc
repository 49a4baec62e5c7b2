// cuFFT. A plan is a small integer, and takes its memory when it is made.
LIBRARY("cuFFT", kOwning, "libcufft libcufftw libcufftMp", .prefix = "cufft",
        .static_symbols = "cufftPlan1d cufftPlan2d cufftPlan3d cufftPlanMany cufftXtMakePlanMany cufftMakePlan1d "
                          "cufftMakePlan2d cufftMakePlan3d cufftMakePlanMany cufftMakePlanMany64")
#define SONAMES "libcufft.so.10.0", "libcufft.so.10", "libcufft.so.11", "libcufft.so.12", "libcufft.so.13", \
  "libcufft.so.14"
RESULT(2, "allocation failed", kOutOfMemory)

KIND(kCufftPlan, "cufft_plan", "cuFFT plan", "cuFFT plans", kLibraryHandle | kSmallInteger, nullptr, "cufftDestroy")
HOOK(cufftCreate, 1, kCreates, kCufftPlan, 0)
HOOK(cufftPlan1d, 4, kCreates, kCufftPlan, 0)
HOOK(cufftPlan2d, 4, kCreates, kCufftPlan, 0)
HOOK(cufftPlan3d, 5, kCreates, kCufftPlan, 0)
HOOK(cufftPlanMany, 11, kCreates, kCufftPlan, 0)
HOOK(cufftMakePlan1d, 5, kCompletes, kCufftPlan, 0)
HOOK(cufftMakePlan2d, 5, kCompletes, kCufftPlan, 0)
HOOK(cufftMakePlan3d, 6, kCompletes, kCufftPlan, 0)
HOOK(cufftMakePlanMany, 12, kCompletes, kCufftPlan, 0)
HOOK(cufftMakePlanMany64, 12, kCompletes, kCufftPlan, 0)
HOOK(cufftXtMakePlanMany, 14, kCompletes, kCufftPlan, 0)
HOOK(cufftDestroy, 1, kReleases, kCufftPlan, 0)

HANDS_OUT(cufftXtMalloc, 3, cufftXtFree)
