/* Reads lines of a device and a problem, and answers each with three lines: the whole ranking, the
   first three, and the best solution whose position is a multiple of 3. */
#include <inttypes.h>
#include <stdio.h>

#include "selector.h"

static int is_every_third(int solution, void* context) {
  (void)context;
  return solution % 3 == 0;
}

static void print(const int* solutions, int count) {
  for (int i = 0; i < count; ++i) printf("%s ", selector_names[solutions[i]]);
  printf("\n");
}

int main(void) {
  int device = 0;
  int ranking[SELECTOR_SOLUTIONS + 3];
  int64_t problem[SELECTOR_FIELDS];
  while (scanf("%d", &device) == 1) {
    for (int i = 0; i < SELECTOR_FIELDS; ++i) {
      if (scanf("%" SCNd64, &problem[i]) != 1) return 1;
    }
    print(ranking, selector_rank(device, problem, ranking, SELECTOR_SOLUTIONS));
    print(ranking, selector_rank(device, problem, ranking, 3));
    ranking[0] = selector_pick(device, problem, is_every_third, NULL);
    print(ranking, ranking[0] >= 0);
  }
  return 0;
}
