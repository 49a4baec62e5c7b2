// Subscribes to every driver call through CUPTI and does nothing: the least that a CUPTI tool costs.
#include <cupti_callbacks.h>

#include <cstdio>
#include <cstdlib>

// The driver calls this in the library that CUDA_INJECTION64_PATH names.
extern "C" int InitializeInjection() {
  CUpti_SubscriberHandle subscriber = nullptr;
  CUptiResult result = cuptiSubscribe(
      &subscriber, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}, nullptr);
  if (result == CUPTI_SUCCESS) result = cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
  if (result == CUPTI_SUCCESS) return 1;
  std::fprintf(stderr, "CUPTI refused the subscription with code %d\n", static_cast<int>(result));
  std::_Exit(1);
}
