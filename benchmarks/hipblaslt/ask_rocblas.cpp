// Asks the real rocBLAS which kernels it picks, and times it. See docs/performance.md.
#define ROCBLAS_BETA_FEATURES_API
#define ROCBLAS_NO_DEPRECATED_WARNINGS
#include <iostream>
#include <map>
#include <sstream>
#include <string>

#include <rocblas/rocblas.h>

#include "no_device_hip.hpp"
#include "times.hpp"

/// While this is set, a call selects its solution and stops there.
extern "C" rocblas_status rocblas_set_solution_fitness_query(rocblas_handle handle,
                                                             double* fitness);

namespace {
using no_device::address;

const std::map<std::string, rocblas_datatype> data_types{
    {"f32", rocblas_datatype_f32_r},   {"f16", rocblas_datatype_f16_r},
    {"bf16", rocblas_datatype_bf16_r}, {"f64", rocblas_datatype_f64_r},
    {"i8", rocblas_datatype_i8_r},     {"i32", rocblas_datatype_i32_r},
    {"c32", rocblas_datatype_f32_c},   {"c64", rocblas_datatype_f64_c}};

std::vector<std::string> cells_of(const std::string& line) {
  std::vector<std::string> cells;
  std::istringstream text(line + ",");
  for (std::string cell; std::getline(text, cell, ',');) cells.push_back(cell);
  return cells;
}

/// Alpha or beta, in the compute type.
union Scalar {
  uint16_t f16;
  int32_t i32;
  float f32[2];
  double f64[2];
};

Scalar scalar_of(rocblas_datatype type, int zero_or_one) {
  Scalar scalar{.f64 = {}};
  if (type == rocblas_datatype_f16_r) scalar.f16 = zero_or_one * 0x3C00;
  if (type == rocblas_datatype_i32_r) scalar.i32 = zero_or_one;
  if (type == rocblas_datatype_f32_r || type == rocblas_datatype_f32_c) scalar.f32[0] = zero_or_one;
  if (type == rocblas_datatype_f64_r || type == rocblas_datatype_f64_c) scalar.f64[0] = zero_or_one;
  return scalar;
}

/// A row of a table that `kernsel select` reads too.
struct Query {
  Query(const std::vector<std::string>& columns, const std::string& line) {
    std::map<std::string, std::string> row;
    for (const std::string& cell : cells_of(line)) row.emplace(columns.at(row.size()), cell);
    const auto number = [&](const char* name, int64_t usual = 0) {
      return row[name].empty() ? usual : std::stoll(row[name]);
    };
    const auto operation = [&](const char* trans, const char* conjugate) {
      if (row[trans] == "N") return rocblas_operation_none;
      return number(conjugate) ? rocblas_operation_conjugate_transpose
                               : rocblas_operation_transpose;
    };
    trans_a = operation("trans_a", "conjugate_a"), trans_b = operation("trans_b", "conjugate_b");
    m = number("m"), n = number("n"), k = number("k"), batch = number("batch");
    lda = number("lda"), ldb = number("ldb"), ldd = number("ldd");
    input = data_types.at(row["a_type"]), output = data_types.at(row["d_type"]);
    compute = data_types.at(row["compute_type"].empty() ? "f32" : row["compute_type"]);
    alpha = scalar_of(compute, number("alpha", 1)), beta = scalar_of(compute, number("beta", 1));
    c = address(number("c_is_d") ? 4 : 3);
    strided = number("strided_batched", 1), atomics = number("atomics"), xf32 = number("xf32");
    flags = number("fp16_alt") * rocblas_gemm_flags_fp16_alt_impl |
            number("fp16_alt_round") * rocblas_gemm_flags_fp16_alt_impl_rnz |
            (row["metric"] == "cu_efficiency") * rocblas_gemm_flags_use_cu_efficiency;
    workspace = number("workspace", -1);
    solution = number("solution");
  }

  int64_t stride_a() const { return int64_t{lda} * (trans_a == rocblas_operation_none ? k : m); }
  int64_t stride_b() const { return int64_t{ldb} * (trans_b == rocblas_operation_none ? n : k); }
  int64_t stride_d() const { return int64_t{ldd} * n; }

  rocblas_operation trans_a, trans_b;
  int m, n, k, batch, lda, ldb, ldd;
  rocblas_datatype input, output, compute;
  Scalar alpha, beta;
  void* c;
  bool strided, atomics, xf32;
  uint32_t flags;
  int64_t workspace;  // -1: the handle's own.
  int32_t solution;   // 0: rocBLAS chooses.
};

void check(rocblas_status status) {
  if (status != rocblas_status_success) throw std::runtime_error(rocblas_status_to_string(status));
}

rocblas_handle new_handle() {
  rocblas_handle handle;
  return check(rocblas_create_handle(&handle)), handle;
}

rocblas_handle handle_for(const Query& query) {
  static const rocblas_handle with_own_memory = new_handle(), with_ours = new_handle();
  const rocblas_handle handle = query.workspace < 0 ? with_own_memory : with_ours;
  // A size of 0 would tell rocBLAS to allocate what it likes.
  if (query.workspace >= 0)
    check(rocblas_set_workspace(handle, address(5), std::max<size_t>(query.workspace, 1)));
  check(rocblas_set_atomics_mode(
      handle, query.atomics ? rocblas_atomics_allowed : rocblas_atomics_not_allowed));
  check(
      rocblas_set_math_mode(handle, query.xf32 ? rocblas_xf32_xdl_math_op : rocblas_default_math));
  return handle;
}

rocblas_status multiply(rocblas_handle handle, const Query& q) {
  const auto algorithm =
      q.solution != 0 ? rocblas_gemm_algo_solution_index : rocblas_gemm_algo_standard;
  if (!q.strided) {
    return rocblas_gemm_batched_ex(handle, q.trans_a, q.trans_b, q.m, q.n, q.k, &q.alpha,
                                   address(1), q.input, q.lda, address(2), q.input, q.ldb, &q.beta,
                                   q.c, q.output, q.ldd, address(4), q.output, q.ldd, q.batch,
                                   q.compute, algorithm, q.solution, q.flags);
  }
  return rocblas_gemm_strided_batched_ex(
      handle, q.trans_a, q.trans_b, q.m, q.n, q.k, &q.alpha, address(1), q.input, q.lda,
      q.stride_a(), address(2), q.input, q.ldb, q.stride_b(), &q.beta, q.c, q.output, q.ldd,
      q.stride_d(), address(4), q.output, q.ldd, q.stride_d(), q.batch, q.compute, algorithm,
      q.solution, q.flags);
}

/// The status, and the product's kernel. Small kernels may scale C first, or add up splits after.
void print_launch(const Query& query) {
  std::cout << rocblas_status_to_string(multiply(handle_for(query), query)) +
                   sizeof "rocblas_status"
            << ',';
  std::string kernel;
  for (const no_device::Launch& launch : no_device::take_launches()) {
    if (kernel.empty() || launch.kernel.find("_MT") != std::string::npos) kernel = launch.kernel;
  }
  std::cout << kernel << '\n';
}

/// The numbers of all the solutions that can serve a strided call.
void print_numbers(const Query& q) {
  std::vector<rocblas_int> numbers(100000);
  rocblas_int count = numbers.size();
  check(rocblas_gemm_strided_batched_ex_get_solutions(
      handle_for(q), q.trans_a, q.trans_b, q.m, q.n, q.k, &q.alpha, address(1), q.input, q.lda,
      q.stride_a(), address(2), q.input, q.ldb, q.stride_b(), &q.beta, q.c, q.output, q.ldd,
      q.stride_d(), address(4), q.output, q.ldd, q.stride_d(), q.batch, q.compute,
      rocblas_gemm_algo_solution_index, q.flags, numbers.data(), &count));
  for (const rocblas_int number : numbers) {
    if (number != 0) std::cout << number << ' ';
  }
  std::cout << '\n';
}
}  // namespace

int main(int argc, char** argv) try {
  const std::string mode = argc == 2 ? argv[1] : "";
  if (mode != "answers" && mode != "numbers" && mode != "time")
    throw std::runtime_error("usage: ask_rocblas answers|numbers|time < queries.csv");
  std::string line;
  std::getline(std::cin, line);
  const std::vector<std::string> columns = cells_of(line);
  std::vector<Query> queries;
  while (std::getline(std::cin, line)) queries.emplace_back(columns, line);

  if (mode != "time") {
    for (const Query& query : queries) (mode == "answers" ? print_launch : print_numbers)(query);
    return 0;
  }
  const auto opened = Clock::now();
  const rocblas_handle handle = handle_for(queries.at(0));
  double fitness = 0;
  print_times(opened, queries.size(), [&](size_t i) {
    rocblas_set_solution_fitness_query(handle, &fitness);
    multiply(handle, queries[i]);
  });
  if (!no_device::take_launches().empty()) throw std::runtime_error("rocBLAS did more than select");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
