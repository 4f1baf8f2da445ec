#pragma once

#define KERNSEL_VERSION_MAJOR 0
#define KERNSEL_VERSION_MINOR 2
#define KERNSEL_VERSION_PATCH 0

// A process often holds a BLAS and a DNN library that were built with different releases. With the
// release in every symbol, the dynamic linker never gives one of them the other's inline functions.
#define KERNSEL_DETAIL_SPELL_RELEASE(major, minor, patch) v##major##_##minor##_##patch
#define KERNSEL_DETAIL_RELEASE(major, minor, patch) \
  KERNSEL_DETAIL_SPELL_RELEASE(major, minor, patch)
#define KERNSEL_DETAIL_BEGIN_NAMESPACE                                                  \
  namespace kernsel {                                                                   \
  inline namespace KERNSEL_DETAIL_RELEASE(KERNSEL_VERSION_MAJOR, KERNSEL_VERSION_MINOR, \
                                          KERNSEL_VERSION_PATCH) {
#define KERNSEL_DETAIL_END_NAMESPACE \
  }                                  \
  }
