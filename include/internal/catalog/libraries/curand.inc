// cuRAND. A generator allocates its state when it first generates.
LIBRARY("cuRAND", kOwning, "libcurand", .prefix = "curand", .static_symbols = "curandGenerateSeeds")
#define SONAMES "libcurand.so.10.0", "libcurand.so.10", "libcurand.so.11"
RESULT(102, "allocation failed", kOutOfMemory)

PAIR(kCurandGenerator, "curand_generator", "cuRAND generator", curandCreateGenerator, (void**, int), curandDestroyGenerator)
HOOK(curandCreateGeneratorHost, , (void**, int), CreatesOwner<kCurandGenerator>)
HOOK(curandGenerateSeeds, , (void*), AllocatesFor<kCurandGenerator, false>)
HOOK(curandGenerate, , (void*, void*, size_t), AllocatesFor<kCurandGenerator, false>)
HOOK(curandGenerateLongLong, , (void*, void*, size_t), AllocatesFor<kCurandGenerator, false>)
HOOK(curandGenerateUniform, , (void*, void*, size_t), AllocatesFor<kCurandGenerator, false>)
HOOK(curandGenerateUniformDouble, , (void*, void*, size_t), AllocatesFor<kCurandGenerator, false>)
HOOK(curandGenerateNormal, , (void*, void*, size_t, float, float), AllocatesFor<kCurandGenerator, false>)
HOOK(curandGenerateNormalDouble, , (void*, void*, size_t, double, double), AllocatesFor<kCurandGenerator, false>)
HOOK(curandGenerateLogNormal, , (void*, void*, size_t, float, float), AllocatesFor<kCurandGenerator, false>)
HOOK(curandGenerateLogNormalDouble, , (void*, void*, size_t, double, double), AllocatesFor<kCurandGenerator, false>)
HOOK(curandGeneratePoisson, , (void*, void*, size_t, double), AllocatesFor<kCurandGenerator, false>)
