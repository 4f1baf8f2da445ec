/* A plugin with the fault that its file's name holds, so that tests need only copy it. Its policy
 * is named after the file too. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include <kernsel/policy/info.h> /* Unused, but so it is compiled as C. */
#include <kernsel/policy/plugin.h>

static const char anchor = 0;

static const char* file_name(void) {
  Dl_info info;
  return dladdr(&anchor, &info) ? strrchr(info.dli_fname, '/') + 1 : "";
}

static int has(const char* fault) { return strstr(file_name(), fault) != NULL; }

uint32_t kernsel_plugin_api_version(void) {
  if (has("other_major")) return 0x00000001;
  return KERNSEL_PLUGIN_API_VERSION + (has("newer_minor") ? 1U : 0U);
}

const char* kernsel_plugin_last_error(void) { return has("silently") ? NULL : "as planned"; }

kernsel_status kernsel_plugin_get_info(kernsel_plugin_info* info) {
  if (has("fails_info")) return KERNSEL_FAILED;
  info->type = has("wrong_type") ? 2 : KERNSEL_PLUGIN_TYPE_POLICY;
  info->name = has("no_plugin_name") ? "" : "Faulty";
  return KERNSEL_OK;
}

kernsel_status kernsel_plugin_get_policies(kernsel_named* policies, size_t capacity,
                                           size_t* count) {
  if (has(capacity == 0 ? "fails_count" : "fails_list")) return KERNSEL_FAILED;
  *count = has("no_policies") ? 0 : has("repeats_id") ? 2 : has("three") ? 3 : 1;
  if (has("countless")) *count = SIZE_MAX;
  for (size_t i = 0; i < *count && i < capacity; ++i) {
    const char* name = has("taken_id") ? "SelectionHeuristic::Config" : file_name();
    if (has("three")) name += i;
    policies[i].id = has("wrong_id") ? 42 : kernsel_id_of(name);
    policies[i].name = has("no_policy_name") ? NULL : name;
  }
  if (has("count_changes") && capacity != 0) ++*count;
  return KERNSEL_OK;
}

kernsel_status kernsel_plugin_create(const kernsel_host* host, void** context) {
  if (has("fails_create")) return KERNSEL_FAILED;
  if (has("talks")) host->log(host->self, KERNSEL_LOG_WARNING, "hello");
  *context = has("no_context") ? NULL : malloc(1);
  return KERNSEL_OK;
}

kernsel_status kernsel_plugin_destroy(void* context) {
  free(context);
  return has("fails_destroy") ? KERNSEL_FAILED : KERNSEL_OK;
}

kernsel_status kernsel_plugin_rank(void* context, int64_t policy, const kernsel_query* query,
                                   kernsel_candidate* candidates, size_t capacity, size_t* count) {
  (void)context;
  (void)policy;
  if (has("fails_rank")) return has("silently") ? -7 : KERNSEL_FAILED;
  candidates[0].engine = has("foreign_engine") ? 42 : query->engines[query->engine_count - 1].id;
  candidates[0].knobs = has("bad_knob") ? "block=7" : NULL;
  candidates[1] = candidates[0];
  *count = has("gives_none") ? 0 : has("gives_twice") ? 2 : has("overlong") ? capacity + 1 : 1;
  return KERNSEL_OK;
}
