/* Lists the loaded policies from C. The C++ side of a library hands out the kernsel_handle. */
#ifndef KERNSEL_POLICY_INFO_H
#define KERNSEL_POLICY_INFO_H

#include <kernsel/policy/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  KERNSEL_TEXT_POLICY_NAME,
  KERNSEL_TEXT_PLUGIN_NAME,
  KERNSEL_TEXT_PLUGIN_VERSION,
  KERNSEL_TEXT_API_VERSION,
  KERNSEL_TEXT_SOURCE,
  KERNSEL_TEXT_COUNT
};

/* The functions live in the handle because kernsel has no compiled library to link to. */
typedef struct kernsel_handle {
  const void* self;
  kernsel_status (*count)(const void* self, size_t* count);
  kernsel_status (*info)(const void* self, size_t index, int64_t* id, int64_t* place,
                         char* const* texts, size_t* const* lengths);
} kernsel_handle;

static inline kernsel_status kernsel_get_heuristic_policy_count(const kernsel_handle* handle,
                                                                size_t* count) {
  if (!handle || !count) return KERNSEL_BAD_PARAM;
  return handle->count(handle->self, count);
}

/* Call it twice. With any buffer NULL it only sets the lengths, each counting the NUL. With all
 * five, it takes the lengths as their capacities, fills them, and sets the lengths as before: a
 * text that does not fit is cut short. `id` and `place` may be NULL. The place in the order counts
 * from 0, and is -1 for a policy that is not in it. */
static inline kernsel_status kernsel_get_heuristic_policy_info(
    const kernsel_handle* handle, size_t index, int64_t* id, int64_t* place, char* policy_name,
    size_t* policy_name_length, char* plugin_name, size_t* plugin_name_length, char* plugin_version,
    size_t* plugin_version_length, char* api_version, size_t* api_version_length, char* source,
    size_t* source_length) {
  char* const texts[] = {policy_name, plugin_name, plugin_version, api_version, source};
  size_t* const lengths[] = {policy_name_length, plugin_name_length, plugin_version_length,
                             api_version_length, source_length};
  if (!handle) return KERNSEL_BAD_PARAM;
  for (int text = 0; text < KERNSEL_TEXT_COUNT; ++text) {
    if (!lengths[text]) return KERNSEL_BAD_PARAM;
  }
  return handle->info(handle->self, index, id, place, texts, lengths);
}

#ifdef __cplusplus
}
#endif

#endif
