#pragma once

#include <string_view>

#include <kernsel/core/version.hpp>

// The learned node in C. It rounds as model/detail does, operation for operation.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::generating {

inline constexpr std::string_view c_features = R"c(
struct $features {
  int32_t size;
  const uint8_t* forms;
  const int32_t* firsts;
  const int64_t* seconds;
  const int32_t* least;
  const int32_t* greatest;
  const uint8_t* operators;
  const double* operands;
};

/* In units of 1/256. */
static inline int32_t $fixed_log2(float number) {
  int32_t bits;
  memcpy(&bits, &number, sizeof bits);
  const int32_t fraction = (bits >> 15) & 255;
  return (bits >> 15) - 127 * 256 + ((fraction * (256 - fraction) * 89) >> 16);
}

static inline double $countable(double size) {
  return size < 1 ? 1 : size > 4503599627370496.0 ? 4503599627370496.0 : size;
}

static inline double $tiles_in(double size, double tile) {
  const double share = $countable(size) / tile;
  const int64_t whole = (int64_t)share;
  return (double)(whole + ((double)whole < share));
}

/* Up to 8. */
static inline int32_t $trailing_zeros(int64_t number) {
  const uint32_t bits = (uint32_t)number | 256u;
  return $fixed_log2((float)(int32_t)(bits & (0u - bits))) / 256;
}

/* A signed logarithm of what the steps, in postfix order, come to. */
static inline int32_t $formula(const struct $features* features, int64_t begin, int64_t end,
                               const int64_t* problem) {
  double stack[104];
  double top = 0;
  int32_t size = 0;
  for (int64_t i = begin; i < end; ++i) {
    const int operation = features->operators[i];
    const double operand = features->operands[i];
    if (operation < 2) {
      stack[size++] = top;
      top = operation == 0 ? operand : (double)problem[(int)operand];
    } else if (operation == 7 || operation == 8) {
      top = operation == 7 ? ceil(top) : floor(top);
    } else if (size > 0) {
      const double left = stack[--size];
      switch (operation) {
        case 2: top = left + top; break;
        case 3: top = left - top; break;
        case 4: top = left * top; break;
        case 5: top = left / top; break;
        case 6: top = fmod(left, top); break;
        case 9: top = top < left ? top : left; break;
        default: top = left < top ? top : left; break;
      }
    }
  }
  if (!(top < 0 || top > 0)) return 0;
  const double scaled = 1 + fabs(top) * 256;
  const double largest = 9223372036854775808.0;
  return (top < 0 ? -1 : 1) * $fixed_log2((float)(scaled < largest ? scaled : largest));
}

/* Writes each feature, and then a 0 for leaves to test. */
static inline void $derive(const struct $features* features, const int64_t* problem,
                           int32_t* values) {
  int32_t logs[$fields];
  for (int i = 0; i < $fields; ++i) logs[i] = problem[i] > 0 ? $fixed_log2((float)problem[i]) : -256;
  for (int32_t i = 0; i < features->size; ++i) {
    const int form = features->forms[i];
    const int32_t first = features->firsts[i];
    const int64_t second = features->seconds[i];
    int32_t value;
    if (form < 3) {
      value = logs[first] + ((form == 1) - (form == 2)) * logs[second];
    } else if (form == 3) {
      value = 256 * $trailing_zeros(problem[first]);
    } else if (form == 4) {
      value = 256 * (problem[first] == second);
    } else if (form == 5) {
      value = $formula(features, first, second, problem);
    } else {
      const double size = $countable((double)problem[first]);
      value = $fixed_log2((float)($tiles_in(size, (double)second) * (double)second / size));
    }
    value = value < features->least[i] ? features->least[i] : value;
    values[i] = value > features->greatest[i] ? features->greatest[i] : value;
  }
  values[features->size] = 0;
}
)c";

inline constexpr std::string_view c_learned = R"c(
/* A node has its feature from bit 48 and its left child from bit 16. Adding a feature that exceeds
   the threshold carries into the child. A leaf is its own child, and its low bits are its number. */
struct $forest {
  int32_t trees;
  int32_t depth;
  const int64_t* nodes;
  const uint8_t* leaves;
  double step;
  const float* base;
};

static inline void $add_forest(const struct $forest* forest, const int32_t* features, int32_t size,
                               float* scores) {
  /* All trees go down a level together, with no branch, so that their cache misses overlap. */
  int64_t at[256];
  for (int32_t tree = 0; tree < forest->trees; ++tree) at[tree] = forest->nodes[tree];
  for (int32_t level = 0; level < forest->depth; level += 2) {
    for (int32_t tree = 0; tree < forest->trees; ++tree) {
      int64_t node = at[tree];
      node = forest->nodes[(uint32_t)((node + features[node >> 48]) >> 16)];
      at[tree] = forest->nodes[(uint32_t)((node + features[node >> 48]) >> 16)];
    }
  }
  for (int32_t first = 0; first < size; first += 16) {
    uint16_t sums[16] = {0};
    for (int32_t tree = 0; tree < forest->trees; ++tree) {
      const uint8_t* const leaf = forest->leaves + (at[tree] & 0xFFFF) * size + first;
      for (int lane = 0; lane < 16; ++lane) sums[lane] = (uint16_t)(sums[lane] + leaf[lane]);
    }
    for (int32_t i = first; i < size && i < first + 16; ++i) {
      const int32_t steps = sums[i - first] - 128 * forest->trees;
      scores[i] += (float)((double)forest->base[i] + forest->step * steps);
    }
  }
}

/* Each layer has a row of biases and then one for each input, padded to a multiple of 16. */
struct $network {
  int32_t inputs;
  const float* mean;
  const float* scale;
  int32_t blocks;
  const int32_t* widths;
  const float* weights;
};

/* Of a layer's `width` inputs, the `size` that count. */
struct $inputs {
  int32_t width;
  int32_t size;
  int32_t rows[$scratch];
  float values[$scratch];
};

/* Returns the next layer's weights. */
$UNFUSED
static inline const float* $layer(const float* weights, const struct $inputs* inputs, int32_t width,
                                  float* outputs) {
  $UNFUSED_BODY
  const ptrdiff_t stride = (width + 15) / 16 * 16;
  for (ptrdiff_t first = 0; first < stride; first += 16) {
    float a[4], b[4], c[4], d[4]; /* Apart, so that compilers keep each in a vector register. */
    const float* row = weights + first;
    for (int lane = 0; lane < 4; ++lane) {
      a[lane] = row[lane];
      b[lane] = row[4 + lane];
      c[lane] = row[8 + lane];
      d[lane] = row[12 + lane];
    }
    for (int32_t i = 0; i < inputs->size; ++i) {
      const float value = inputs->values[i];
      row = weights + first + inputs->rows[i] * stride;
      for (int lane = 0; lane < 4; ++lane) {
        a[lane] += row[lane] * value;
        b[lane] += row[4 + lane] * value;
        c[lane] += row[8 + lane] * value;
        d[lane] += row[12 + lane] * value;
      }
    }
    memcpy(outputs + first, a, sizeof a);
    memcpy(outputs + first + 4, b, sizeof b);
    memcpy(outputs + first + 8, c, sizeof c);
    memcpy(outputs + first + 12, d, sizeof d);
  }
  return weights + (inputs->width + 1) * stride;
}

static inline void $keep_positive(const float* values, int32_t width, struct $inputs* inputs) {
  int32_t size = 0;
  for (int32_t i = 0; i < width; ++i) {
    inputs->rows[size] = i + 1;
    inputs->values[size] = values[i];
    size += values[i] > 0;
  }
  inputs->width = width;
  inputs->size = size;
}

static inline void $run_network(const struct $network* network, const int32_t* features,
                                float* outputs) {
  struct $inputs inputs;
  float shortcut[$scratch];
  const float* weights = network->weights;
  const int32_t* widths = network->widths;
  inputs.width = inputs.size = network->inputs;
  for (int32_t i = 0; i < network->inputs; ++i) {
    inputs.rows[i] = i + 1;
    inputs.values[i] = ((float)features[i] - network->mean[i]) / network->scale[i];
  }
  for (int32_t block = 0; block < network->blocks; ++block, widths += 3) {
    weights = $layer(weights, &inputs, widths[0], shortcut);
    weights = $layer(weights, &inputs, widths[1], outputs);
    $keep_positive(outputs, widths[1], &inputs);
    weights = $layer(weights, &inputs, widths[2], outputs);
    for (int32_t i = 0; i < widths[2]; ++i) outputs[i] += shortcut[i];
    $keep_positive(outputs, widths[2], &inputs);
  }
  $layer(weights, &inputs, widths[0], outputs);
}

/* A solution launches a grid of work-groups: a factor times the tiles of some fields. */
struct $waves {
  double units;
  int32_t tiling_count;
  const int32_t* fields;
  const double* tiles;
  int32_t grid_count;
  const double* factors;
  const int32_t* starts;
  const int32_t* tilings;
  const int32_t* grid_of;
};

static inline float $idle_share(double groups, double units) {
  if (groups <= units || groups > 1099511627776.0) return 0;
  return (float)(1 - groups / ($tiles_in(groups, units) * units));
}

/* After the scores comes what idle units cost each solution, with one group on each and with two. */
$UNFUSED
static inline void $add_waves(const struct $waves* waves, const int64_t* problem, int32_t size,
                              float* scores) {
  $UNFUSED_BODY
  double tiles[$scratch];
  float idle[$scratch][2];
  for (int32_t i = 0; i < waves->tiling_count; ++i) {
    tiles[i] = $tiles_in((double)problem[waves->fields[i]], waves->tiles[i]);
  }
  for (int32_t grid = 0; grid < waves->grid_count; ++grid) {
    double groups = waves->factors[grid];
    for (int32_t i = waves->starts[grid]; i < waves->starts[grid + 1]; ++i) {
      groups *= tiles[waves->tilings[i]];
    }
    idle[grid][0] = $idle_share(groups, waves->units);
    idle[grid][1] = $idle_share(groups, 2 * waves->units);
  }
  for (int32_t i = 0; i < size; ++i) {
    scores[i] += scores[size + i] * idle[waves->grid_of[i]][0];
    scores[i] += scores[2 * size + i] * idle[waves->grid_of[i]][1];
  }
}

/* For each kind, `ranges` has the least and greatest of each size, and then of their product. */
struct $baseline {
  int32_t solution;
  const struct $table* kinds;
  int32_t width;
  const int32_t* sizes;
  const double* ranges;
};

static inline int $is_far_outside(double value, const double* range) {
  const double edge = value < range[0] ? range[0] : range[1];
  const double lower = value < edge ? value : edge;
  if (value >= range[0] && value <= range[1]) return 0;
  return 1 + fabs(value - edge) / (lower > 1 ? lower : 1) > 2;
}

static inline int $is_far_from_measured(const struct $baseline* baseline, const int64_t* problem) {
  const struct $order kind = $look_up(baseline->kinds, problem);
  if (kind.size == 0) return 1;
  const double* range = baseline->ranges + kind.solutions[0];
  double product = 1;
  for (int32_t i = 0; i < baseline->width; ++i, range += 2) {
    const double size = (double)problem[baseline->sizes[i]];
    if ($is_far_outside(size, range)) return 1;
    product *= size > 1 ? size : 1;
    product = product < 1e280 ? product : 1e280;
  }
  return $is_far_outside(product, range);
}

struct $learned {
  int32_t size;
  const int32_t* solutions;
  const struct $features* features;
  const struct $forest* forest;
  const struct $network* network;
  const struct $waves* waves;
  const struct $baseline* baseline;
};

static inline int $offer_learned(struct $search* search, const struct $learned* model) {
  int32_t features[$scratch];
  float scores[$scratch] = {0};
  if (model->baseline && $is_far_from_measured(model->baseline, search->problem) &&
      $offer(search, model->baseline->solution)) {
    return 1;
  }
  $derive(model->features, search->problem, features);
  if (model->network) $run_network(model->network, features, scores);
  if (model->forest) $add_forest(model->forest, features, model->size, scores);
  if (model->waves) $add_waves(model->waves, search->problem, model->size, scores);
  for (;;) {
    float highest = -HUGE_VALF;
    int32_t best = -1;
    for (int32_t i = 0; i < model->size; ++i) {
      best = scores[i] > highest ? i : best;
      highest = scores[i] > highest ? scores[i] : highest;
    }
    if (best < 0) return 0;
    if ($offer(search, model->solutions[best])) return 1;
    scores[best] = -HUGE_VALF;
  }
}
)c";

}  // namespace detail::generating
KERNSEL_DETAIL_END_NAMESPACE
