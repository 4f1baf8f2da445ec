/* The example of docs/generate.md. */
#include <stdio.h>

#include "matmul.h"

static int fits(int solution, void* context) {
  return matmul_knobs[solution][MATMUL_KNOB_STAGES].integer <= *(const int*)context;
}

int main(void) {
  const int64_t problem[MATMUL_FIELDS] = {[MATMUL_FIELD_DTYPE] = MATMUL_VALUE_DTYPE_F16,
                                          [MATMUL_FIELD_M] = 4000,
                                          [MATMUL_FIELD_N] = 512};
  int most_stages = 3;
  const int best = matmul_pick(MATMUL_DEVICE_GFX942_304, problem, fits, &most_stages);
  if (best >= 0) printf("%s\n", matmul_names[best]);
  return 0;
}
