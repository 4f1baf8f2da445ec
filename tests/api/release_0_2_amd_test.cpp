#include <kernsel/gemm/rocblas.hpp>
#include <kernsel/tensile/read_library.hpp>

#include "members.hpp"

namespace user {

static_assert(rocblas_number(5) == -16 && rocblas_index(-16) == 5 && !rocblas_index(-9));
static_assert(static_cast<int>(GemmVendor::none) == 0 &&
              static_cast<int>(GemmVendor::hipblaslt) == 1 &&
              static_cast<int>(GemmVendor::rocblas) == 2);
static_assert(static_cast<int>(WorkspaceCount::all_splits) == 3 &&
              static_cast<int>(WorkspaceCount::stream_k) == 4 &&
              static_cast<int>(WorkspaceCount::stream_k_in_one_kernel) == 5);

TEST(ApiMembers, AddedForAmdsLibraries) {
  Members<Evidence>().then<bool>(&Evidence::extrapolated).then<bool>(&Evidence::estimated);
  Members<Field>().then<std::vector<std::string>>(&Field::labels).then<bool>(&Field::optional);
  Members<GemmProblem>()
      .then<std::int64_t>(&GemmProblem::ldd)
      .then<bool>(&GemmProblem::conjugate_a)
      .then<bool>(&GemmProblem::conjugate_b)
      .then<bool>(&GemmProblem::atomics)
      .then<bool>(&GemmProblem::fp16_alt)
      .then<bool>(&GemmProblem::fp16_alt_round)
      .then<bool>(&GemmProblem::stochastic_rounding)
      .then<bool>(&GemmProblem::activation_no_guard)
      .then<bool>(&GemmProblem::device_arguments);
  Members<WorkloadOptions>()
      .then<bool>(&WorkloadOptions::type_is_known)
      .then<GemmVendor>(&WorkloadOptions::vendor);
  Members<GemmKernel>()
      .then<std::uint32_t>(&GemmKernel::non_temporal_b)
      .then<std::uint32_t>(&GemmKernel::estimated)
      .then<std::uint32_t>(&GemmKernel::automatic_split_k)
      .then<std::uint32_t>(&GemmKernel::amax_bytes)
      .then<std::uint32_t>(&GemmKernel::work_group_mapping)
      .then<std::uint32_t>(&GemmKernel::automatic_split_flags);
}

TEST(Api, AmdsLibraries) {
  for (const UnknownFields unknown : {UnknownFields::refuse, UnknownFields::estimate}) {
    const auto library =
        read_library<GemmProblem>(KERNSEL_SOURCE_DIR "/tests/samples/rocblas_v1.json", {}, unknown);
    EXPECT_EQ(vendor_of(must(library)), GemmVendor::rocblas);
  }
  EXPECT_FALSE(rocblas_uses_gemv(GemmProblem{}, Device{"gfx942", 304}));
}

TEST(Api, GemmResultsFromBeforeTheOptionalFieldsAreFound) {
  const ResultsScope now{schema_of<GemmProblem>(), {"gfx90a", 104}, CacheMode::cold, {{"a", 1}}};
  ResultsScope before = now;
  before.schema.fields.resize(40);
  AnyProblem earlier = to_any(GemmProblem{});
  earlier.values.resize(40);
  Measurement timed{"a", 1, CacheMode::cold};
  timed.time_us = 2;
  ResultsStore store = must(ResultsStore::in_memory());
  must(store.record(before, earlier, timed));
  EXPECT_EQ(must(store.measurements(now, to_any(GemmProblem{}))).size(), 1U);
  GemmProblem with_atomics;
  with_atomics.atomics = true;
  EXPECT_TRUE(must(store.measurements(now, to_any(with_atomics))).empty());
  must(store.record(now, to_any(with_atomics), timed));
  EXPECT_EQ(must(store.scopes()).size(), 1U);
  EXPECT_EQ(must(store.timing_table(now)).problems.size(), 2U);

  const std::string csv = timing_table_csv(must(store.timing_table(before)));
  EXPECT_EQ(must(read_timing_table_of(now.schema, TextSource::memory(csv))).problems.at(0),
            to_any(GemmProblem{}));
}

}  // namespace user
