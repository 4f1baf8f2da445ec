// The calls of HIP's runtime that the checks make, on host memory. Linked ahead of the real ones.
#include <cstdlib>
#include <cstring>

#include <hip/hip_runtime_api.h>

hipError_t hipGetLastError() { return hipSuccess; }
hipError_t hipStreamSynchronize(hipStream_t) { return hipSuccess; }
hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode*) { return hipSuccess; }

hipError_t hipGetDevice(int* ordinal) {
  *ordinal = 0;
  return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* facts, int) {
  *facts = {};
  std::strcpy(facts->gcnArchName, EMULATED_WAVE == 64 ? "gfx90a" : "gfx1030");
  facts->warpSize = EMULATED_WAVE;
  facts->multiProcessorCount = 8;
  facts->sharedMemPerBlock = 65536;
  return hipSuccess;
}

hipError_t hipMemGetInfo(size_t* available, size_t* total) {
  *available = *total = size_t{1} << 30U;
  return hipSuccess;
}

hipError_t hipMalloc(void** data, size_t bytes) {
  return posix_memalign(data, 256, bytes) == 0 ? hipSuccess : hipErrorOutOfMemory;
}

hipError_t hipFree(void* data) {
  std::free(data);
  return hipSuccess;
}

hipError_t hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t) {
  std::memset(to, value, bytes);
  return hipSuccess;
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind, hipStream_t) {
  std::memcpy(to, from, bytes);
  return hipSuccess;
}
