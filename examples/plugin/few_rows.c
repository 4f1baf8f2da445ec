/* With few rows, a work-group for each row leaves most CUs idle. This policy then prefers the
 * engine "split", and after it "tiled" with a small block. Otherwise it declines. */
#include <stdlib.h>
#include <string.h>

#include <kernsel/policy/plugin.h>

static const char policy_name[] = "Example::FewRows";
static __thread const char* last_error;

typedef struct {
  const kernsel_host* host;
} Context;

static kernsel_status finish(kernsel_status status, const char* reason) {
  last_error = reason;
  return status;
}

uint32_t kernsel_plugin_api_version(void) { return KERNSEL_PLUGIN_API_VERSION; }

const char* kernsel_plugin_last_error(void) { return last_error; }

kernsel_status kernsel_plugin_get_info(kernsel_plugin_info* info) {
  if (!info) return finish(KERNSEL_BAD_PARAM, "info is null");
  *info = (kernsel_plugin_info){KERNSEL_PLUGIN_TYPE_POLICY, "FewRowsExample", "1.2.0"};
  return KERNSEL_OK;
}

kernsel_status kernsel_plugin_get_policies(kernsel_named* policies, size_t capacity,
                                           size_t* count) {
  if (!count || (capacity > 0 && !policies)) return finish(KERNSEL_BAD_PARAM, "a pointer is null");
  if (capacity > 0) policies[0] = (kernsel_named){kernsel_id_of(policy_name), policy_name};
  *count = 1;
  return KERNSEL_OK;
}

kernsel_status kernsel_plugin_create(const kernsel_host* host, void** context) {
  if (!host || !context) return finish(KERNSEL_BAD_PARAM, "a pointer is null");
  Context* made = malloc(sizeof *made);
  if (!made) return finish(KERNSEL_FAILED, "out of memory");
  made->host = host;
  *context = made;
  return KERNSEL_OK;
}

kernsel_status kernsel_plugin_destroy(void* context) {
  free(context);
  return KERNSEL_OK;
}

static const kernsel_field* find_field(const kernsel_query* query, const char* name) {
  for (size_t i = 0; i < query->field_count; ++i) {
    if (strcmp(query->fields[i].name, name) == 0) return &query->fields[i];
  }
  return NULL;
}

static int has_engine(const kernsel_query* query, int64_t id) {
  for (size_t i = 0; i < query->engine_count; ++i) {
    if (query->engines[i].id == id) return 1;
  }
  return 0;
}

kernsel_status kernsel_plugin_rank(void* context, int64_t policy, const kernsel_query* query,
                                   kernsel_candidate* candidates, size_t capacity, size_t* count) {
  if (!context || !query || !candidates || !count || policy != kernsel_id_of(policy_name)) {
    return finish(KERNSEL_BAD_PARAM, "a pointer is null, or the policy is another plugin's");
  }
  const kernsel_field* rows = find_field(query, "rows");
  if (!rows) return finish(KERNSEL_DECLINED, "the problem has no rows");
  if (rows->value >= query->cu_count) return finish(KERNSEL_DECLINED, "every CU has a row");

  const kernsel_candidate wanted[] = {{kernsel_id_of("split"), NULL, 1.0},
                                      {kernsel_id_of("tiled"), "block=32", 0.5}};
  *count = 0;
  for (size_t i = 0; i < sizeof wanted / sizeof *wanted && *count < capacity; ++i) {
    if (has_engine(query, wanted[i].engine)) candidates[(*count)++] = wanted[i];
  }
  if (*count == 0) return finish(KERNSEL_DECLINED, "it knows none of the engines");
  const kernsel_host* host = ((const Context*)context)->host;
  host->log(host->self, KERNSEL_LOG_INFO, "there are fewer rows than CUs");
  return KERNSEL_OK;
}
