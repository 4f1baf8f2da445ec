#pragma once

#include <string_view>

#include <kernsel/core/version.hpp>

// The parts of a generated C header that are the same for every library. `@` starts a public name
// and `$` a private one.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::generating {

inline constexpr std::string_view c_includes = R"c(
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
)c";

inline constexpr std::string_view c_knob = R"c(
struct @knob {
  int64_t integer;  /* 0 unless the value is a whole number. */
  const char* text; /* NULL if the solution has no such knob. */
};
)c";

inline constexpr std::string_view c_declarations = R"c(
/* Returns 0 to refuse the solution. */
typedef int (*@accept)(int solution, void* context);

/* The best solution that `accept` takes, or -1. It is asked about each, best first, until it takes
   one. NULL takes the first. */
static inline int @pick(int device, const int64_t* problem, @accept accept, void* context);

/* Writes up to `capacity` solutions, best first, and returns how many. */
static inline int @rank(int device, const int64_t* problem, int* ranking, int capacity);
)c";

inline constexpr std::string_view c_search = R"c(
/* Fusing a multiply with an add would change the last bit, and with it the order of near ties. */
#if defined(__clang__)
#define $UNFUSED
#define $UNFUSED_BODY _Pragma("clang fp contract(off)")
#elif defined(__GNUC__)
#define $UNFUSED __attribute__((optimize("fp-contract=off")))
#define $UNFUSED_BODY
#else
#define $UNFUSED
#define $UNFUSED_BODY
#endif

/* A step takes a search and some data, and returns 1 once a solution is accepted. */
struct $search {
  const int64_t* problem;
  @accept accept;
  void* context;
  int pick;
  uint32_t closed[$solutions / 32 + 1]; /* A bit for each solution that is offered or ruled out. */
};

static inline int $is_closed(const struct $search* search, int32_t solution) {
  return (search->closed[solution / 32] >> (solution % 32) & 1u) != 0;
}

static inline void $close(struct $search* search, int32_t solution) {
  search->closed[solution / 32] |= UINT32_C(1) << (solution % 32);
}

static inline int $offer(struct $search* search, int32_t solution) {
  if ($is_closed(search, solution)) return 0;
  $close(search, solution);
  search->pick = solution;
  return search->accept == NULL || search->accept(solution, search->context) != 0;
}

struct $order {
  int32_t size;
  const int32_t* solutions;
};

static inline int $offer_order(struct $search* search, const struct $order* order) {
  for (int32_t i = 0; i < order->size; ++i) {
    if ($offer(search, order->solutions[i])) return 1;
  }
  return 0;
}

static inline int $rule_out(struct $search* search, const struct $order* order) {
  for (int32_t i = 0; i < order->size; ++i) $close(search, order->solutions[i]);
  return 0;
}

struct $table {
  int32_t width;
  const int32_t* fields;
  const int64_t* keys;
  const int32_t* starts;
  const int32_t* values;
  int32_t bits;
  const int32_t* slots;
};

/* The values for the problem's key, if the table has it. */
static inline struct $order $look_up(const struct $table* table, const int64_t* problem) {
  struct $order found = {0, NULL};
  uint64_t hash = 0;
  for (int32_t i = 0; i < table->width; ++i) {
    hash = hash ^ (hash >> 29) ^ (uint64_t)problem[table->fields[i]];
    hash *= UINT64_C(0x9E3779B97F4A7C15);
  }
  for (uint64_t slot = hash >> (64 - table->bits);; ++slot) {
    const int32_t row = table->slots[slot & ((UINT64_C(1) << table->bits) - 1)];
    int32_t i = 0;
    if (row < 0) return found;
    while (i < table->width && table->keys[row * table->width + i] == problem[table->fields[i]]) ++i;
    if (i < table->width) continue;
    found.size = table->starts[row + 1] - table->starts[row];
    found.solutions = table->values + table->starts[row];
    return found;
  }
}

static inline int $offer_table(struct $search* search, const struct $table* table) {
  const struct $order found = $look_up(table, search->problem);
  return $offer_order(search, &found);
}

/* A banned solution may run on the problems where it has passed. */
static inline int $rule_in(struct $search* search, const struct $table* passed) {
  const struct $order found = $look_up(passed, search->problem);
  for (int32_t i = 0; i < found.size; ++i) {
    search->closed[found.solutions[i] / 32] &= ~(UINT32_C(1) << (found.solutions[i] % 32));
  }
  return 0;
}
)c";

inline constexpr std::string_view c_nearest = R"c(
/* Points in log space. Box 0 is around all, and boxes 2i + 1 and 2i + 2 around the halves of box i. */
struct $nearest {
  int32_t width;
  const int32_t* fields;
  int32_t size;
  const double* points;
  const int32_t* places;
  const int32_t* solutions;
  int32_t longest_scanned;
  const double* boxes;
};

struct $closest {
  double target[$fields];
  double distance;
  int32_t point;
};

/* Squared, to a box or to a point. */
$UNFUSED
static inline double $distance(const double* target, const double* low, const double* high,
                               int32_t width) {
  $UNFUSED_BODY
  double sum = 0;
  for (int32_t i = 0; i < width; ++i) {
    const double not_above = target[i] < high[i] ? target[i] : high[i];
    const double gap = (not_above > low[i] ? not_above : low[i]) - target[i];
    sum += gap * gap;
  }
  return sum;
}

static inline void $approach(const struct $search* search, const struct $nearest* table, int32_t box,
                             int32_t begin, int32_t end, struct $closest* closest) {
  const int32_t width = table->width;
  if (end - begin > table->longest_scanned) {
    const int32_t ends[3] = {begin, begin + (end - begin) / 2, end};
    const double* const low = table->boxes + (2 * box + 1) * 2 * width;
    const double distances[2] = {$distance(closest->target, low, low + width, width),
                                 $distance(closest->target, low + 2 * width, low + 3 * width, width)};
    for (int turn = 0; turn < 2; ++turn) {
      const int half = turn ^ (distances[1] < distances[0]);
      if (distances[half] > closest->distance) return;
      $approach(search, table, 2 * box + 1 + half, ends[half], ends[half + 1], closest);
    }
    return;
  }
  for (int32_t i = begin; i < end; ++i) {
    const double* const point = table->points + i * width;
    if ($is_closed(search, table->solutions[i])) continue;
    const double distance = $distance(closest->target, point, point, width);
    if (distance > closest->distance) continue;
    if (distance < closest->distance || table->places[i] < table->places[closest->point]) {
      closest->distance = distance;
      closest->point = i;
    }
  }
}

static inline int $offer_nearest(struct $search* search, const struct $nearest* table) {
  struct $closest closest = {{0}, 0, 0};
  for (int32_t i = 0; i < table->width; ++i) {
    const int64_t size = search->problem[table->fields[i]];
    closest.target[i] = size > 0 ? log2(1 + (double)size) : 0;
  }
  do {
    closest.distance = HUGE_VAL;
    closest.point = -1;
    $approach(search, table, 0, 0, table->size, &closest);
    if (closest.point < 0) return 0;
  } while (!$offer(search, table->solutions[closest.point]));
  return 1;
}
)c";

inline constexpr std::string_view c_pick_start = R"c(
static inline int @pick(int device, const int64_t* problem, @accept accept, void* context) {
  struct $search search = {problem, accept, context, -1, {0}};
)c";

inline constexpr std::string_view c_rank = R"c(
struct $list {
  int* solutions;
  int size;
  int capacity;
};

static inline int $append(int solution, void* context) {
  struct $list* const list = (struct $list*)context;
  list->solutions[list->size++] = solution;
  return list->size == list->capacity;
}

static inline int @rank(int device, const int64_t* problem, int* ranking, int capacity) {
  struct $list list = {ranking, 0, capacity};
  if (capacity > 0) @pick(device, problem, $append, &list);
  return list.size;
}

#undef $UNFUSED
#undef $UNFUSED_BODY
)c";

}  // namespace detail::generating
KERNSEL_DETAIL_END_NAMESPACE
