#pragma once

#include <kernsel/core/detail/tasks.hpp>
#include <kernsel/learn/detail/time_inputs.hpp>
#include <kernsel/learn/detail/time_network.hpp>
#include <kernsel/learn/options.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// Predicted log times of some solutions on one problem. Only their differences mean anything.
struct Forecast {
  std::vector<std::vector<float>> members;
  std::vector<float> mean;
  std::vector<float> deviation;  ///< How far the members disagree.

  [[nodiscard]] std::size_t best() const {
    return static_cast<std::size_t>(std::min_element(mean.begin(), mean.end()) - mean.begin());
  }
};

/// Models time from the problem and the setting, so that each timing teaches it about all others.
/// It is several networks, whose disagreement shows what is not yet known.
class TimeModel {
 public:
  static constexpr std::size_t member_count = 6;

  TimeModel(const Schema& schema, const std::vector<AnyProblem>& problems, KnobTable knobs,
            std::uint32_t units, const LearnOptions& options, std::size_t members = member_count)
      : inputs_(schema, problems, std::move(knobs), options.features),
        knows_units_(units != 0),
        threads_(options.threads),
        draws_(options.seed) {
    inputs_.units = units;
    for (const AnyProblem& problem : problems) problems_.push_back({problem});
    encoded_.resize(problems.size());
    for (std::size_t i = 0; i < members; ++i) members_.emplace_back(inputs_.width(), draws_);
  }

  [[nodiscard]] const TimeInputs& inputs() const { return inputs_; }
  [[nodiscard]] const std::vector<TimedProblem>& problems() const { return problems_; }
  [[nodiscard]] std::size_t timings() const { return owners_.size(); }
  [[nodiscard]] std::size_t threads() const { return threads_; }

  void add_solution(const std::string& name, const Setting& setting) {
    inputs_.knobs.add(name, setting);
    if (prior_) prior_->add_solution(name, setting);
  }

  /// A model of the same solutions on another device, or of an earlier version. This one then
  /// learns what differs, and leans on the other only as far as its own timings bear that out.
  void lean_on(std::unique_ptr<TimeModel> prior) {
    prior_ = std::move(prior);
    inputs_.grids = prior_->inputs_.grids;
    for (std::optional<LaunchGrid>& grid : inputs_.grids) {
      if (grid && knows_units_) grid->full_at = inputs_.units;
    }
  }

  /// Each member leaves out the baseline's times on its own share of the problems, so that
  /// `unseen_by` can tell how well they are predicted.
  void set_baseline(std::uint32_t solution) { baseline_ = solution; }
  [[nodiscard]] std::optional<std::uint32_t> baseline() const { return baseline_; }
  [[nodiscard]] std::size_t unseen_by(std::size_t problem) const {
    return problem % members_.size();
  }

  void add(std::uint32_t problem, std::uint32_t solution, double time_us) {
    std::vector<Timed>& times = problems_[problem].times;
    if (times.empty()) encoded_[problem] = encode(problems_[problem].problem);
    times.push_back({solution, static_cast<float>(std::log(time_us))});
    owners_.push_back(problem);
  }

  /// Goes on from what it has learned.
  void train(std::size_t steps) {
    if (owners_.empty()) return;
    for (TimedProblem& each : problems_) {
      std::sort(each.times.begin(), each.times.end(), [](const Timed& a, const Timed& b) {
        return std::pair(a.log_time, a.solution) < std::pair(b.log_time, b.solution);
      });
    }
    const bool looks_again = 2 * timings() >= 3 * timings_at_last_look_;
    set_targets();
    if (looks_again) find_grids();
    if (looks_again && !knows_units_) {
      train_members(steps / 2);
      find_units();
    }
    train_members(steps);
  }

  struct Encoded {
    TimeInputs::Problem own;
    TimeInputs::Problem for_prior;
  };

  [[nodiscard]] Encoded encode(const AnyProblem& problem) const {
    return {inputs_.encode(problem),
            prior_ ? prior_->inputs_.encode(problem) : TimeInputs::Problem()};
  }

  /// It may be called from several threads. There is at least one solution.
  [[nodiscard]] Forecast predict(const AnyProblem& problem, Span<std::uint32_t> solutions) const {
    const Encoded encoded = encode(problem);
    Forecast forecast{
        raw(inputs_, encoded.own, solutions), {}, std::vector<float>(solutions.size())};
    if (prior_) {
      const std::vector<float> earlier =
          prior_->mean_of(prior_->inputs_, encoded.for_prior, solutions);
      for (std::vector<float>& member : forecast.members) {
        for (std::size_t i = 0; i < member.size(); ++i) member[i] += trust_ * earlier[i];
      }
    }
    forecast.mean = average(forecast.members);
    // Members disagree on the problem's overall time too, which no choice depends on. So they are
    // lined up on the fast solutions.
    const float fastest = forecast.mean[forecast.best()];
    std::vector<float> weights;
    for (const float mean : forecast.mean)
      weights.push_back(std::exp(std::max(10 * (fastest - mean), -30.0F)));
    const float total = std::accumulate(weights.begin(), weights.end(), 0.0F);
    for (std::vector<float>& member : forecast.members) {
      float offset = 0;
      for (std::size_t i = 0; i < member.size(); ++i)
        offset += weights[i] * (member[i] - forecast.mean[i]) / total;
      for (std::size_t i = 0; i < member.size(); ++i) {
        member[i] -= offset;
        forecast.deviation[i] += (member[i] - forecast.mean[i]) * (member[i] - forecast.mean[i]);
      }
    }
    for (float& deviation : forecast.deviation)
      deviation = std::sqrt(deviation / static_cast<float>(members_.size() - 1));
    return forecast;
  }

  [[nodiscard]] float importance(std::size_t input) const {
    float sum = 0;
    for (const TimeNetwork& member : members_) sum += member.importance(input);
    return sum;
  }

 private:
  /// So many timings of one problem go into a batch together, to be compared.
  static constexpr std::size_t group_size = 8;

  static std::vector<float> average(const std::vector<std::vector<float>>& members) {
    std::vector<float> mean(members[0].size());
    for (const std::vector<float>& member : members) {
      for (std::size_t i = 0; i < mean.size(); ++i)
        mean[i] += member[i] / static_cast<float>(members.size());
    }
    return mean;
  }

  static std::vector<std::uint32_t> solutions_of(const TimedProblem& timed,
                                                 std::size_t most = SIZE_MAX) {
    std::vector<std::uint32_t> solutions;
    for (std::size_t i = 0; i < std::min(most, timed.times.size()); ++i)
      solutions.push_back(timed.times[i].solution);
    return solutions;
  }

  [[nodiscard]] std::vector<std::vector<float>> raw(const TimeInputs& inputs,
                                                    const TimeInputs::Problem& problem,
                                                    Span<std::uint32_t> solutions) const {
    thread_local TimeNetwork::Pass pass;
    thread_local Batch batch;
    batch.resize(batch_rows * inputs.width());
    std::vector<std::vector<float>> result(members_.size(), std::vector<float>(solutions.size()));
    for (std::size_t first = 0; first < solutions.size(); first += batch_rows) {
      const std::size_t rows = std::min(batch_rows, solutions.size() - first);
      for (std::size_t row = 0; row < rows; ++row)
        inputs.write(problem, solutions[first + row], &batch[row * inputs.width()]);
      for (std::size_t member = 0; member < members_.size(); ++member) {
        members_[member].forward(batch, rows, pass);
        std::copy_n(pass.log_times.begin(), rows, &result[member][first]);
      }
    }
    return result;
  }

  [[nodiscard]] std::vector<float> mean_of(const TimeInputs& inputs,
                                           const TimeInputs::Problem& problem,
                                           Span<std::uint32_t> solutions) const {
    return average(raw(inputs, problem, solutions));
  }

  void find_grids() {
    timings_at_last_look_ = timings();
    std::vector<std::uint64_t> seeds(inputs_.grids.size());
    for (std::uint64_t& seed : seeds) seed = draws_.next();
    std::vector<std::size_t> counts(inputs_.knobs.engine_count());
    for (const TimedProblem& each : problems_) {
      for (const Timed& timed : each.times) ++counts[inputs_.knobs.engine_of(timed.solution)];
    }
    run_each(inputs_.knobs.columns().empty() ? 0 : seeds.size(), threads_, [&](std::size_t engine) {
      if (counts[engine] < 2 * group_size) return;
      Draws draws(seeds[engine]);
      std::optional<LaunchGrid>& grid = inputs_.grids[engine];
      auto found = GridFinder(inputs_.knobs, static_cast<std::uint32_t>(engine), inputs_.sizes(),
                              problems_, draws)
                       .find(knows_units_ ? inputs_.units : 0, grid, draws);
      if (found || !prior_ || trust_ < 0.5F) grid = std::move(found);
    });
  }

  /// A table seldom says how many CUs its device has. What the model leaves unexplained shows it,
  /// since time jumps each time that the groups pass a multiple of that count.
  void find_units() {
    constexpr std::size_t max_timings = 4000;
    constexpr float least_significance = 4;
    const std::uint32_t earlier = std::exchange(inputs_.units, 0);
    std::vector<float> errors, weights;
    std::vector<double> groups;
    std::vector<std::size_t> ends;
    for (std::size_t i = 0; i < problems_.size() && errors.size() < max_timings; ++i) {
      const std::vector<std::uint32_t> solutions = solutions_of(problems_[i], 32);
      if (solutions.size() < 2) continue;
      const std::vector<float> predicted = mean_of(inputs_, encoded_[i].own, solutions);
      for (std::size_t j = 0; j < solutions.size(); ++j) {
        errors.push_back(targets_[i][j] - predicted[j]);
        weights.push_back(
            closeness(problems_[i].times[j].log_time - problems_[i].times[0].log_time));
        groups.push_back(inputs_.groups(encoded_[i].own, solutions[j]));
      }
      ends.push_back(errors.size());
    }
    inputs_.units = earlier;
    if (errors.size() < ends.size() + 30) return;
    Regression regression(errors, weights, ends);
    float most = least_significance * std::sqrt(regression.unexplained() /
                                                static_cast<float>(errors.size() - ends.size()));
    std::vector<float> idle(groups.size());
    for (std::uint32_t units = 8; units <= 512; units += 2) {
      for (std::size_t i = 0; i < idle.size(); ++i) idle[i] = idle_share(groups[i], units);
      if (const float explained = regression.add(idle); explained > most) {
        most = explained;
        inputs_.units = units;
      }
      regression.keep_columns(0);
    }
  }

  /// What the members are to learn: log times, less their mean and what the prior explains.
  void set_targets() {
    targets_.assign(problems_.size(), {});
    std::vector<std::vector<float>> earlier(problems_.size());
    double agreement = 0.1;  // With no timings to compare, the prior is trusted.
    double spread = 0.1;
    for (std::size_t i = 0; prior_ && i < problems_.size(); ++i) {
      const std::vector<Timed>& times = problems_[i].times;
      if (times.empty()) continue;
      earlier[i] =
          prior_->mean_of(prior_->inputs_, encoded_[i].for_prior, solutions_of(problems_[i]));
      const float mean = std::accumulate(earlier[i].begin(), earlier[i].end(), 0.0F) /
                         static_cast<float>(times.size());
      for (std::size_t j = 0; j < times.size(); ++j) {
        agreement += (earlier[i][j] - mean) * times[j].log_time;
        spread += (earlier[i][j] - mean) * (earlier[i][j] - mean);
      }
    }
    trust_ = static_cast<float>(std::clamp(agreement / spread, 0.0, 1.0));
    double sum = 0;
    for (std::size_t i = 0; i < problems_.size(); ++i) {
      for (std::size_t j = 0; j < problems_[i].times.size(); ++j) {
        targets_[i].push_back(problems_[i].times[j].log_time -
                              (prior_ ? trust_ * earlier[i][j] : 0));
        sum += targets_[i].back();
      }
    }
    for (std::vector<float>& row : targets_) {
      for (float& target : row) target -= static_cast<float>(sum / static_cast<double>(timings()));
    }
  }

  /// Only the fast solutions need to be told apart.
  static float closeness(float behind) {
    constexpr float half_weight_at = 0.4F;
    const float distance = std::max(behind, 0.0F) / half_weight_at;
    return std::max(0.02F, 1 / (1 + distance * distance));
  }

  void train_members(std::size_t steps) {
    std::vector<std::uint64_t> seeds(members_.size());
    for (std::uint64_t& seed : seeds) seed = draws_.next();
    run_each(members_.size(), threads_,
             [&](std::size_t member) { train_member(member, steps, Draws(seeds[member])); });
  }

  /// Positions among one problem's timings: all of a few, and mostly the fast ones of many.
  static std::size_t draw_timing(std::size_t count, std::size_t start, std::size_t taken,
                                 Draws& draws) {
    if (count <= group_size) return (start + taken) % count;
    const float fraction = draws.fraction();
    const float skewed = count > 512  ? fraction * fraction * fraction
                         : count > 64 ? fraction * fraction
                                      : fraction;
    return std::min(count - 1, static_cast<std::size_t>(skewed * static_cast<float>(count)));
  }

  void train_member(std::size_t member, std::size_t steps, Draws draws) {
    constexpr float peak_rate = 0.01F;
    // With few timings, most inputs would only fit noise.
    const float sparsity = std::clamp(150 / static_cast<float>(timings()), 0.02F, 0.2F);
    TimeNetwork::Pass pass;
    Batch batch = batch_of(inputs_.width());
    std::array<float, batch_rows> targets{}, behind{}, gradients{};
    std::vector<std::size_t> ends;
    for (std::size_t step = 0; step < steps; ++step) {
      ends.clear();
      for (std::size_t row = 0; row < batch_rows; ends.push_back(row)) {
        const std::uint32_t problem = owners_[draws.below(owners_.size())];
        const std::vector<Timed>& times = problems_[problem].times;
        const std::size_t start = draws.below(times.size());
        for (std::size_t taken = 0; taken < std::min(times.size(), group_size) && row < batch_rows;
             ++taken, ++row) {
          std::size_t timing = draw_timing(times.size(), start, taken, draws);
          // The baseline is compared with every pick, so among many timings it is drawn on purpose.
          if (taken == 0 && times.size() > group_size && baseline_)
            timing = baseline_timing(times, timing);
          if (unseen_by(problem) == member && times[timing].solution == baseline_)
            timing = (timing + 1) % times.size();
          inputs_.write(encoded_[problem].own, times[timing].solution,
                        &batch[row * inputs_.width()]);
          targets[row] = targets_[problem][timing];
          behind[row] = times[timing].log_time - times[0].log_time;
        }
      }
      members_[member].forward(batch, batch_rows, pass);
      for (std::size_t group = 0; group < ends.size(); ++group) {
        const std::size_t first = group == 0 ? 0 : ends[group - 1];
        compare(&pass.log_times[first], &targets[first], &behind[first], ends[group] - first,
                &gradients[first]);
      }
      const auto done = static_cast<float>(step);
      const float rate =
          peak_rate * std::min({1.0F, (done + 1) / 10, 2 * (1 - done / static_cast<float>(steps))});
      members_[member].learn(batch, gradients, pass, rate, sparsity);
    }
  }

  [[nodiscard]] std::size_t baseline_timing(const std::vector<Timed>& times,
                                            std::size_t otherwise) const {
    const auto found = std::find_if(times.begin(), times.end(), [&](const Timed& timed) {
      return timed.solution == baseline_;
    });
    return found != times.end() ? static_cast<std::size_t>(found - times.begin()) : otherwise;
  }

  /// The gradient of Huber's loss, mostly on the differences between the timings of one problem. A
  /// slow solution counts fully when it is predicted to be fast.
  static void compare(const float* predicted, const float* targets, const float* behind,
                      std::size_t count, float* gradients) {
    constexpr float outlier = 0.1F;
    constexpr float level_weight = 0.3F;
    float total = 0;
    float shared_error = 0;
    for (std::size_t i = 0; i < count; ++i) {
      total += closeness(behind[i]);
      shared_error += closeness(behind[i]) * (predicted[i] - targets[i]);
    }
    shared_error /= total;
    float sum = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const float error = predicted[i] - targets[i] - shared_error;
      sum += gradients[i] =
          closeness(behind[i] + std::min(error, 0.0F)) * std::clamp(error, -outlier, outlier);
    }
    const float level = level_weight * std::clamp(shared_error, -2 * outlier, 2 * outlier);
    for (std::size_t i = 0; i < count; ++i)
      gradients[i] += closeness(behind[i]) * (level - sum / total);
  }

  TimeInputs inputs_;
  bool knows_units_;
  std::size_t threads_;
  Draws draws_;
  std::vector<TimeNetwork> members_;
  std::vector<TimedProblem> problems_;
  std::vector<Encoded> encoded_;
  std::vector<std::vector<float>> targets_;
  std::vector<std::uint32_t> owners_;  // The problem of each timing.
  std::optional<std::uint32_t> baseline_;
  std::size_t timings_at_last_look_ = 0;
  std::unique_ptr<TimeModel> prior_;
  float trust_ = 1;
};

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
