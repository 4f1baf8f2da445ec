/* A plugin as it was built for ABI version 1.0. It has its own copy of the layouts and numbers, so
 * that a change to plugin.h which would break a compiled plugin fails a test. Never edit it. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { OK = 0, DECLINED = 1, FAILED = 3, WARNING = 1 };

typedef struct {
  uint32_t type;
  const char *name, *version;
} Info;

typedef struct {
  int64_t id;
  const char* name;
} Named;

typedef struct {
  void (*log)(const void* self, int32_t severity, const char* message);
  const void* self;
} Host;

typedef struct {
  const char* name;
  int64_t value;
  const char* label;
} Field;

typedef struct {
  const char* problem;
  const Field* fields;
  size_t field_count;
  const Named* engines;
  size_t engine_count;
  const char* architecture;
  uint32_t cu_count, chip_id, xcd_count, lds_bytes, wavefront, alignment;
  uint64_t workspace;
  uint32_t deterministic_only;
} Query;

typedef struct {
  int64_t engine;
  const char* knobs;
  double score;
} Candidate;

static const Named echo = {INT64_C(-7875184707225486418), "Sample::Echo"};

uint32_t kernsel_plugin_api_version(void) { return 0x10000; }

const char* kernsel_plugin_last_error(void) { return "one row"; }

int32_t kernsel_plugin_get_info(Info* info) {
  *info = (Info){1, "Sample", "1.0"};
  return OK;
}

int32_t kernsel_plugin_get_policies(Named* policies, size_t capacity, size_t* count) {
  if (capacity > 0) policies[0] = echo;
  *count = 1;
  return OK;
}

int32_t kernsel_plugin_create(const Host* host, void** context) {
  *context = (void*)host;
  return OK;
}

int32_t kernsel_plugin_destroy(void* context) { return context ? OK : FAILED; }

/* Logs all that it is told, and prefers the second engine. */
int32_t kernsel_plugin_rank(void* context, int64_t policy, const Query* query,
                            Candidate* candidates, size_t capacity, size_t* count) {
  if (policy != echo.id || capacity < 2 || query->engine_count != 2) return FAILED;
  if (query->fields[0].value == 1) return DECLINED;

  char* text = NULL;
  size_t length = 0;
  FILE* out = open_memstream(&text, &length);
  if (!out) return FAILED;
  fprintf(out, "%s:", query->problem);
  for (size_t i = 0; i < query->field_count; ++i) {
    fprintf(out, " %s=%" PRId64, query->fields[i].name, query->fields[i].value);
    if (query->fields[i].label) fprintf(out, "/%s", query->fields[i].label);
  }
  fprintf(out, " of %s %s on %s %u %x %u %u %u within %u %" PRIu64 " %u", query->engines[0].name,
          query->engines[1].name, query->architecture, query->cu_count, query->chip_id,
          query->xcd_count, query->lds_bytes, query->wavefront, query->alignment, query->workspace,
          query->deterministic_only);
  fclose(out);
  const Host* host = context;
  host->log(host->self, WARNING, text);
  free(text);

  candidates[0] = (Candidate){query->engines[1].id, NULL, 2.5};
  candidates[1] = (Candidate){query->engines[0].id, "split=2", 1};
  *count = 2;
  return OK;
}
