#pragma once

#include <nlohmann/json.hpp>
#include <zlib.h>

#include <kernsel/tensile/detail/solution_fields.hpp>
#include <kernsel/tensile/read_library.hpp>
#include <kernsel/tree/testing.hpp>

#include "support/files.hpp"
#include "support/results.hpp"

// Small libraries in the formats of hipBLASLt and rocBLAS.

namespace kernsel::test {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Json = nlohmann::ordered_json;
using Indices = std::vector<std::int64_t>;

inline Json test_of(const char* type, const Json& value = {}) {
  return value.is_null() ? Json{{"type", type}} : Json{{"type", type}, {"value", value}};
}

inline Json solution(int index, const std::vector<Json>& tests = {}, int split_k = 1) {
  return {{"index", index},
          {"libraryLogicIndex", index},
          {"name", fmt::format("s{}_GSU{}", index, split_k)},
          {"kernelName", fmt::format("s{}", index)},
          {"hardwarePredicate", test_of("TruePred")},
          {"problemPredicate", test_of("And", tests)},
          {"taskPredicate", test_of("WorkspaceCheck")},
          {"sizeMapping",
           {{"macroTile", {32, 32, 1}},
            {"workGroup", {64, 4, 1}},
            {"globalSplitU", split_k},
            {"workspaceSizePerElemC", 4}}}};
}

/// Gives a solution every other field that a release writes, with the value 0.
inline Json of_release(detail::Releases release, Json record) {
  const auto fill = [&](Json& map, Span<detail::FieldGroup> groups) {
    for (const detail::FieldGroup& group : groups) {
      for (const std::string_view name : detail::split(group.names, ' ')) {
        if ((group.releases & release) != 0) map.emplace(std::string(name), 0);
      }
    }
  };
  const bool is_rocblas = release == detail::release::rocblas_7_2;
  for (const char* type : {"aType", "bType", "cType", "dType", "computeType"}) {
    if (!is_rocblas || type[1] == 'T') record["problemType"].emplace(type, "Float");
  }
  fill(record["problemType"], detail::problem_type_fields);
  fill(record["sizeMapping"], detail::size_mapping_fields);
  if (is_rocblas) record.erase("kernelName");
  if (!is_rocblas) fill(record["internalArgsSupport"], detail::internal_arguments_fields);
  fill(record, detail::record_fields);
  return record;
}

inline Json whole_solution(int index, const std::vector<Json>& tests = {}, int split_k = 1) {
  return of_release(detail::release::hipblaslt_7_2, solution(index, tests, split_k));
}

inline std::vector<Json> solutions(int count, int first = 0) {
  std::vector<Json> made;
  made.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) made.push_back(solution(first + i));
  return made;
}

inline Json sizes_of(const std::vector<const char*>& names = {"FreeSizeA", "FreeSizeB", "BatchSize",
                                                              "BoundSize"}) {
  Json properties;
  for (const char* name : names) properties.push_back({{"type", name}, {"index", 0}});
  return properties;
}

/// Each entry is a key and then an index.
inline Json matching(const char* distance, const std::vector<Indices>& entries,
                     const Json& properties = sizes_of()) {
  Json table = Json::array();
  for (const Indices& entry : entries) {
    table.push_back({{"key", Indices(entry.begin(), entry.end() - 1)}, {"index", entry.back()}});
  }
  return {
      {"type", "Matching"}, {"properties", properties}, {"table", table}, {"distance", distance}};
}

inline Json single(int index) { return {{"type", "Single"}, {"index", index}}; }

inline Json rows(const char* type, const std::vector<std::pair<Json, Json>>& children) {
  Json list = Json::array();
  for (const auto& [predicate, child] : children)
    list.push_back({{"predicate", predicate}, {"library", child}});
  return {{"type", type}, {"rows", list}};
}

inline std::string packed(const Json& value) {
  std::string bytes;
  Json::to_msgpack(value, bytes);
  return bytes;
}

inline std::string dat(const std::vector<Json>& held, const Json& root) {
  return packed({{"solutions", held}, {"library", root}});
}

inline std::string deflated(const std::string& bytes) {
  std::string result(compressBound(bytes.size()), '\0');
  uLongf size = result.size();
  compress2(reinterpret_cast<Bytef*>(result.data()), &size,
            reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(), 1);
  return result.substr(0, size);
}

inline Request<GemmProblem> gemm(std::int64_t m, std::int64_t n, std::int64_t k,
                                 std::int64_t batch = 1) {
  Request<GemmProblem> request;
  request.problem.m = m, request.problem.n = n, request.problem.k = k,
  request.problem.batch = batch;
  return request;
}

inline Result<Library<GemmProblem>> opened(const std::string& bytes) {
  return read_library<GemmProblem>(TemporaryFolder().write("made_up.dat", bytes));
}

inline Selector<GemmProblem> selector_on(const Result<Library<GemmProblem>>& library,
                                         bool top_up = false, const char* device = "gfx90a:110") {
  SelectOptions options;
  options.top_up = top_up;
  return {must(library), must(named_device(device)), options};
}

inline Indices top(const Selector<GemmProblem>& selector, const Request<GemmProblem>& request,
                   int count = 1) {
  Indices indices;
  for (const Selection& each : must(selector.find_top_solutions(request, count)))
    indices.push_back(each.solution->index);
  return indices;
}

/// A master for gfx90a whose rows for 104 CUs lead to the part `tuned`, and the rest to `general`.
inline std::string write_master(const TemporaryFolder& folder) {
  const Json gfx90a = test_of("Processor", "gfx90a");
  folder.write("tuned.dat",
               dat(solutions(2), matching("Equality", {{8, 8, 1, 8, 0}, {9, 9, 1, 9, 1}})));
  folder.write("general.dat",
               dat({whole_solution(10), whole_solution(11, {}, 7)},
                   matching("GridBased", {{64, 64, 1, 64, 10}, {64, 64, 1, 4096, 11}})));
  return folder.write(
      "TensileLibrary_lazy_gfx90a.dat",
      dat({},
          rows("Hardware", {{test_of("AMDGPU", test_of("And", {gfx90a, test_of("CUCount", 104)})),
                             test_of("Placeholder", "tuned")},
                            {test_of("AMDGPU", gfx90a), test_of("Placeholder", "general")}})));
}

inline Json rocblas_solution(int index, std::vector<Json> tests = {},
                             int workspace_per_element = 0) {
  tests.push_back(test_of("TypesEqual", {"Float", "Float", "Float", "Float"}));
  Json record = solution(index, tests);
  record["sizeMapping"]["workspaceSizePerElemC"] = workspace_per_element;
  return of_release(detail::release::rocblas_7_2, record);
}

inline Json euclidean(const std::vector<Indices>& entries) {
  return matching("Euclidean", entries, sizes_of({"FreeSizeA", "FreeSizeB", "BoundSize"}));
}

}  // namespace kernsel::test
