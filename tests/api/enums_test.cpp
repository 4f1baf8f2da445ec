#include "user.hpp"

// Programs cast these to numbers and files store some of them, so a new value goes at the end.

namespace user {

template <class... Enum>
constexpr bool count_from_zero(Enum... values) {
  int next = 0;
  return ((static_cast<int>(values) == next++) && ...);
}

template <class... Enum>
constexpr bool are_bits_from_zero(Enum... values) {
  int next = 0;
  return ((static_cast<int>(values) == 1 << next++) && ...);
}

static_assert(count_from_zero(StreamK::off) && static_cast<int>(StreamK::static_grid) == 3 &&
              static_cast<int>(StreamK::dynamic_queue) == 4 &&
              static_cast<int>(StreamK::hybrid) == 5);
static_assert(count_from_zero(Refusal::none, Refusal::device, Refusal::problem, Refusal::notes,
                              Refusal::alignment, Refusal::lds, Refusal::launch_limits,
                              Refusal::workspace, Refusal::dynamic_queue, Refusal::filtered));
static_assert(count_from_zero(ErrorCode::invalid_value, ErrorCode::bad_file, ErrorCode::io,
                              ErrorCode::not_found, ErrorCode::no_solution, ErrorCode::refused,
                              ErrorCode::runtime, ErrorCode::plugin, ErrorCode::cancelled));
static_assert(count_from_zero(Severity::info, Severity::warning, Severity::error));
static_assert(count_from_zero(Notes::none) &&
              are_bits_from_zero(Notes::nondeterministic, Notes::matrix_core,
                                 Notes::down_converts_inputs, Notes::reduced_precision_reduction,
                                 Notes::fft, Notes::winograd, Notes::strict_nan_propagation,
                                 Notes::runtime_compilation, Notes::supports_graph_capture));
static_assert(count_from_zero(Origin::exact, Origin::range, Origin::nearest, Origin::model,
                              Origin::borrowed, Origin::fallback));
static_assert(count_from_zero(Scheduling::standard, Scheduling::dynamic, Scheduling::automatic,
                              Scheduling::static_only));
static_assert(count_from_zero(Role::kind, Role::size, Role::extra));
static_assert(count_from_zero(TimingRows::timed, TimingRows::all));
static_assert(count_from_zero(Layout::blas, Layout::row_major));
static_assert(count_from_zero(nodes::Partition::tiles, nodes::Partition::stream_k));
static_assert(count_from_zero(DataType::none, DataType::f64, DataType::f32, DataType::xf32,
                              DataType::f16, DataType::bf16, DataType::i64, DataType::i32,
                              DataType::i8, DataType::f8, DataType::bf8, DataType::f8_fnuz,
                              DataType::bf8_fnuz, DataType::f6, DataType::bf6, DataType::f4,
                              DataType::e8, DataType::e5m3, DataType::c32, DataType::c64,
                              DataType::i8x4));
static_assert(count_from_zero(WorkspaceCount::none, WorkspaceCount::elements,
                              WorkspaceCount::whole_tiles));
static_assert(count_from_zero(Activation::none, Activation::relu, Activation::gelu,
                              Activation::dgelu, Activation::sigmoid, Activation::silu,
                              Activation::clamp, Activation::abs, Activation::clipped_relu,
                              Activation::leaky_relu, Activation::tanh, Activation::exp,
                              Activation::gelu_scaling, Activation::swish, Activation::drelu));
static_assert(count_from_zero(BiasSource::a, BiasSource::b, BiasSource::c, BiasSource::d));
static_assert(count_from_zero(Scaling::none, Scaling::scalar, Scaling::vector));
static_assert(count_from_zero(Scalar::zero, Scalar::one, Scalar::other));
static_assert(count_from_zero(Metric::device_efficiency, Metric::cu_efficiency, Metric::mlp,
                              Metric::stream_k));
static_assert(count_from_zero(Strictness::strict, Strictness::lenient));
static_assert(count_from_zero(KnobType::integer, KnobType::floating, KnobType::string));
static_assert(count_from_zero(Coverage::exhaustive, Coverage::searched));
static_assert(count_from_zero(SweepFinding::Kind::managed_knob, SweepFinding::Kind::empty_axis,
                              SweepFinding::Kind::repeated_value,
                              SweepFinding::Kind::deprecated_knob, SweepFinding::Kind::large,
                              SweepFinding::Kind::bad_engine, SweepFinding::Kind::unknown_knob,
                              SweepFinding::Kind::bad_value, SweepFinding::Kind::conflict,
                              SweepFinding::Kind::too_large, SweepFinding::Kind::no_valid_setting));
static_assert(count_from_zero(Model::ensemble, Model::forest, Model::mlp, Model::nearest));
static_assert(count_from_zero(CacheMode::cold, CacheMode::warm));
static_assert(count_from_zero(Distance::log, Distance::euclidean, Distance::manhattan,
                              Distance::ratio, Distance::jensen_shannon));
static_assert(count_from_zero(nodes::RowOrder::particular_first, nodes::RowOrder::as_given));
static_assert(count_from_zero(SearchType::admitted, SearchType::kind_only,
                              SearchType::device_only));
static_assert(count_from_zero(Simd::portable, Simd::avx2, Simd::avx512));
static_assert(count_from_zero(kernsel::testing::Shape::Type::f32,
                              kernsel::testing::Shape::Type::f16,
                              kernsel::testing::Shape::Type::i8));
static_assert(count_from_zero(StopReason::none, StopReason::converged, StopReason::sample_limit,
                              StopReason::time_limit, StopReason::too_slow, StopReason::cancelled));
static_assert(count_from_zero(FailureReason::none, FailureReason::build, FailureReason::launch,
                              FailureReason::wrong_output, FailureReason::bad_time,
                              FailureReason::crashed, FailureReason::hung));
static_assert(count_from_zero(Outcome::timed, Outcome::dropped, Outcome::failed,
                              Outcome::inadmissible));
static_assert(count_from_zero(Timing::race, Timing::survey, Timing::run_until_stable,
                              Timing::fixed_average));
static_assert(count_from_zero(Priming::off, Priming::abort_on_failure,
                              Priming::measure_unprimed_on_failure));

}  // namespace user
