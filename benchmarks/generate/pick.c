/* Reads problems, and prints the nanoseconds of a pick: the median of passes over them all. */
#define _POSIX_C_SOURCE 199309L
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "selector.h"

enum { most_problems = 2000, passes = 101 };

static double cpu_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int compare(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

int main(void) {
  static int64_t values[most_problems * SELECTOR_FIELDS];
  int count = 0;
  while (count < most_problems * SELECTOR_FIELDS && scanf("%" SCNd64, &values[count]) == 1) ++count;
  const int problems = count / SELECTOR_FIELDS;
  double times[passes];
  volatile int picked = 0;
  for (int pass = 0; pass < passes; ++pass) {
    const double start = cpu_nanoseconds();
    for (int i = 0; i < problems; ++i)
      picked = selector_pick(0, values + i * SELECTOR_FIELDS, NULL, NULL);
    times[pass] = (cpu_nanoseconds() - start) / problems;
  }
  qsort(times, passes, sizeof times[0], compare);
  printf("%.0f\n", times[passes / 2]);
  return picked < 0;
}
