/* A policy plugin is a shared library that defines the seven functions at the end of this file.
 * Plain C99; it links to nothing of kernsel's. Strings are UTF-8 and end with a NUL. */
#ifndef KERNSEL_POLICY_PLUGIN_H
#define KERNSEL_POLICY_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#define KERNSEL_DETAIL_C_CAST(type, value) static_cast<type>(value)
#else
#define KERNSEL_DETAIL_C_CAST(type, value) ((type)(value))
#endif

/* A plugin loads if its major version is the host's and its minor version is no newer. A minor
 * version may only add members to the end of kernsel_query and kernsel_host. */
#define KERNSEL_PLUGIN_API_MAJOR 1U
#define KERNSEL_PLUGIN_API_MINOR 0U
#define KERNSEL_PLUGIN_API_VERSION (KERNSEL_PLUGIN_API_MAJOR << 16U | KERNSEL_PLUGIN_API_MINOR)

#define KERNSEL_PLUGIN_TYPE_POLICY 1U

typedef int32_t kernsel_status;
enum {
  KERNSEL_OK = 0,
  KERNSEL_DECLINED = 1, /* From kernsel_plugin_rank only, and no failure. */
  KERNSEL_BAD_PARAM = 2,
  KERNSEL_FAILED = 3
};

enum { KERNSEL_LOG_INFO = 0, KERNSEL_LOG_WARNING = 1, KERNSEL_LOG_ERROR = 2 };

/* The strings in these two live as long as the library. */
typedef struct kernsel_plugin_info {
  uint32_t type;
  const char* name;
  const char* version;
} kernsel_plugin_info;

/* A policy or an engine. The id is kernsel_id_of(name). */
typedef struct kernsel_named {
  int64_t id;
  const char* name;
} kernsel_named;

/* Valid until the context is destroyed. */
typedef struct kernsel_host {
  void (*log)(const void* self, int32_t severity, const char* message);
  const void* self;
} kernsel_host;

typedef struct kernsel_field {
  const char* name;
  int64_t value;
  const char* label; /* Such as "f16", or NULL for a plain number. */
} kernsel_field;

/* Valid during the call only. Zero means unknown in the device's numbers. */
typedef struct kernsel_query {
  const char* problem;
  const kernsel_field* fields;
  size_t field_count;
  const kernsel_named* engines;
  size_t engine_count;
  const char* architecture;
  uint32_t cu_count;
  uint32_t chip_id;
  uint32_t xcd_count;
  uint32_t lds_bytes;
  uint32_t wavefront;
  uint32_t alignment;
  uint64_t workspace;
  uint32_t deterministic_only;
} kernsel_query;

typedef struct kernsel_candidate {
  int64_t engine;
  const char* knobs; /* "block=128,split=2", or NULL for the defaults. Valid until the next call. */
  double score;
} kernsel_candidate;

/* 64-bit FNV-1a, except that an empty name gives 0. */
static inline int64_t kernsel_id_of(const char* name) {
  uint64_t hash = UINT64_C(0xCBF29CE484222325);
  if (!name || !*name) return 0;
  for (; *name; ++name) {
    hash = (hash ^ KERNSEL_DETAIL_C_CAST(unsigned char, *name)) * UINT64_C(0x100000001B3);
  }
  return KERNSEL_DETAIL_C_CAST(int64_t, hash);
}

#define KERNSEL_PLUGIN_EXPORT __attribute__((visibility("default")))

/* Returns KERNSEL_PLUGIN_API_VERSION. Nothing else is called if the version does not suit. */
KERNSEL_PLUGIN_EXPORT uint32_t kernsel_plugin_api_version(void);

/* Why this thread's last call failed or declined, or NULL. */
KERNSEL_PLUGIN_EXPORT const char* kernsel_plugin_last_error(void);

KERNSEL_PLUGIN_EXPORT kernsel_status kernsel_plugin_get_info(kernsel_plugin_info* info);

/* Sets *count to the number of policies, and writes up to `capacity` of them. */
KERNSEL_PLUGIN_EXPORT kernsel_status kernsel_plugin_get_policies(kernsel_named* policies,
                                                                 size_t capacity, size_t* count);

/* Each dispatcher has a context, which is not NULL and is used by one thread at a time. */
KERNSEL_PLUGIN_EXPORT kernsel_status kernsel_plugin_create(const kernsel_host* host,
                                                           void** context);
KERNSEL_PLUGIN_EXPORT kernsel_status kernsel_plugin_destroy(void* context);

/* Writes 1 to `capacity` candidates, best first, and their number to *count; or returns
 * KERNSEL_DECLINED. It must not call the GPU's runtime, as a graph may be being captured. */
KERNSEL_PLUGIN_EXPORT kernsel_status kernsel_plugin_rank(void* context, int64_t policy,
                                                         const kernsel_query* query,
                                                         kernsel_candidate* candidates,
                                                         size_t capacity, size_t* count);

#ifdef __cplusplus
}
#endif

#endif
