// cuRAND. A generator allocates its state when it first generates.
LIBRARY("cuRAND", kOwning, "libcurand", .prefix = "curand", .static_symbols = "curandGenerateSeeds")
#define SONAMES "libcurand.so.10.0", "libcurand.so.10", "libcurand.so.11"
RESULT(102, "allocation failed", kOutOfMemory)

KIND(kCurandGenerator, "curand_generator", "cuRAND generator", "cuRAND generators", kLibraryHandle, nullptr, "curandDestroyGenerator")
HOOK(curandCreateGenerator, 2, kCreates, kCurandGenerator, 0)
HOOK(curandDestroyGenerator, 1, kReleases, kCurandGenerator, 0)
HOOK(curandCreateGeneratorHost, 2, kCreates, kCurandGenerator, 0)
HOOK(curandGenerateSeeds, 1, kUses, kCurandGenerator, 0)
HOOK(curandGenerate, 3, kUses, kCurandGenerator, 0)
HOOK(curandGenerateLongLong, 3, kUses, kCurandGenerator, 0)
HOOK(curandGenerateUniform, 3, kUses, kCurandGenerator, 0)
HOOK(curandGenerateUniformDouble, 3, kUses, kCurandGenerator, 0)
HOOK(curandGenerateNormal, 3, kUses, kCurandGenerator, 0)
HOOK(curandGenerateNormalDouble, 3, kUses, kCurandGenerator, 0)
HOOK(curandGenerateLogNormal, 3, kUses, kCurandGenerator, 0)
HOOK(curandGenerateLogNormalDouble, 3, kUses, kCurandGenerator, 0)
HOOK(curandGeneratePoisson, 3, kUses, kCurandGenerator, 0)

PAIR(curandDiscreteDistribution_t, "cuRAND distribution", 0, curandCreatePoissonDistribution, 1, 0, curandDestroyDistribution)
