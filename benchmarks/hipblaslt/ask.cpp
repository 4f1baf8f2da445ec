// Asks the real hipBLASLt which solutions it picks, and times it. See docs/performance.md.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include <hipblaslt/hipblaslt.h>

#include "times.hpp"

namespace {

const std::map<std::string, hipDataType> data_types{{"f32", HIP_R_32F},
                                                    {"f16", HIP_R_16F},
                                                    {"bf16", HIP_R_16BF},
                                                    {"i8", HIP_R_8I},
                                                    {"i32", HIP_R_32I},
                                                    {"f8", HIP_R_8F_E4M3},
                                                    {"bf8", HIP_R_8F_E5M2},
                                                    {"f64", HIP_R_64F},
                                                    {"xf32", HIP_R_32F},
                                                    {"f8_fnuz", HIP_R_8F_E4M3_FNUZ},
                                                    {"bf8_fnuz", HIP_R_8F_E5M2_FNUZ}};
const std::map<std::string, hipblasLtEpilogue_t> epilogues{
    {"none", HIPBLASLT_EPILOGUE_DEFAULT},        {"bias", HIPBLASLT_EPILOGUE_BIAS},
    {"relu", HIPBLASLT_EPILOGUE_RELU},           {"gelu", HIPBLASLT_EPILOGUE_GELU},
    {"relu_bias", HIPBLASLT_EPILOGUE_RELU_BIAS}, {"gelu_bias", HIPBLASLT_EPILOGUE_GELU_BIAS}};

struct Query {
  std::string line;
  hipblasLtMatmulDesc_t operation;
  hipblasLtMatrixLayout_t a, b, c, d;
  hipblasLtMatmulPreference_t preference;
};

hipblasLtMatrixLayout_t layout(hipDataType type, int64_t rows, int64_t columns, int64_t ld,
                               int32_t batch) {
  hipblasLtMatrixLayout_t result;
  hipblasLtMatrixLayoutCreate(&result, type, rows, columns, ld);
  const int64_t stride = ld * columns;
  hipblasLtMatrixLayoutSetAttribute(result, HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batch,
                                    sizeof batch);
  hipblasLtMatrixLayoutSetAttribute(result, HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride,
                                    sizeof stride);
  return result;
}

Query parse(const std::string& line) {
  std::string spaced = line, a_type, b_type, d_type, epilogue;
  std::replace(spaced.begin(), spaced.end(), ',', ' ');
  char trans_a, trans_b;
  int64_t m, n, k, lda, ldb, ldd;
  int32_t batch;
  uint64_t workspace;
  std::istringstream fields(spaced);
  if (!(fields >> trans_a >> trans_b >> m >> n >> k >> batch >> lda >> ldb >> ldd >> a_type >>
        b_type >> d_type >> epilogue >> workspace))
    throw std::runtime_error("cannot read: " + line);

  Query query{line};
  const bool integer = a_type == "i8";
  const auto real = a_type == "xf32" ? HIPBLAS_COMPUTE_32F_FAST_TF32 : HIPBLAS_COMPUTE_32F;
  hipblasLtMatmulDescCreate(&query.operation, integer ? HIPBLAS_COMPUTE_32I : real,
                            integer ? HIP_R_32I : HIP_R_32F);
  const auto set = [&](hipblasLtMatmulDescAttributes_t name, auto value) {
    hipblasLtMatmulDescSetAttribute(query.operation, name, &value, sizeof value);
  };
  set(HIPBLASLT_MATMUL_DESC_TRANSA, trans_a == 'T' ? HIPBLAS_OP_T : HIPBLAS_OP_N);
  set(HIPBLASLT_MATMUL_DESC_TRANSB, trans_b == 'T' ? HIPBLAS_OP_T : HIPBLAS_OP_N);
  set(HIPBLASLT_MATMUL_DESC_EPILOGUE, epilogues.at(epilogue));
  static char never_read;
  if (int amax_d = 0; fields >> amax_d && amax_d != 0)
    set(HIPBLASLT_MATMUL_DESC_AMAX_D_POINTER, &never_read);
  if (epilogue.find("bias") != std::string::npos) {
    set(HIPBLASLT_MATMUL_DESC_BIAS_POINTER, &never_read);
    set(HIPBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, data_types.at(d_type));
  }
  query.a =
      layout(data_types.at(a_type), trans_a == 'T' ? k : m, trans_a == 'T' ? m : k, lda, batch);
  query.b =
      layout(data_types.at(b_type), trans_b == 'T' ? n : k, trans_b == 'T' ? k : n, ldb, batch);
  query.c = layout(data_types.at(d_type), m, n, ldd, batch);
  query.d = layout(data_types.at(d_type), m, n, ldd, batch);
  hipblasLtMatmulPreferenceCreate(&query.preference);
  hipblasLtMatmulPreferenceSetAttribute(query.preference, HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                        &workspace, sizeof workspace);
  return query;
}

int ask(hipblasLtHandle_t handle, const Query& query,
        std::vector<hipblasLtMatmulHeuristicResult_t>& results) {
  int found = 0;
  hipblasLtMatmulAlgoGetHeuristic(handle, query.operation, query.a, query.b, query.c, query.d,
                                  query.preference, static_cast<int>(results.size()),
                                  results.data(), &found);
  return found;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3 || (std::strcmp(argv[1], "answers") && std::strcmp(argv[1], "time"))) {
    std::fprintf(stderr, "usage: ask answers|time TOP_N < queries.csv\n");
    return 2;
  }
  std::string header;
  std::getline(std::cin, header);
  std::vector<Query> queries;
  for (std::string line; std::getline(std::cin, line);) queries.push_back(parse(line));
  std::vector<hipblasLtMatmulHeuristicResult_t> results(std::stoi(argv[2]));

  const auto opened = Clock::now();
  hipblasLtHandle_t handle;
  if (queries.empty() || hipblasLtCreate(&handle) != HIPBLAS_STATUS_SUCCESS) return 1;

  if (std::strcmp(argv[1], "answers") == 0) {
    std::cout << header << ",indices,workspaces\n";
    for (const Query& query : queries) {
      std::string indices, workspaces;
      for (int i = 0, found = ask(handle, query, results); i < found; ++i) {
        int index;
        std::memcpy(&index, results[i].algo.data, sizeof index);
        indices += (i ? " " : "") + std::to_string(index);
        workspaces += (i ? " " : "") + std::to_string(results[i].workspaceSize);
      }
      std::cout << query.line << ',' << indices << ',' << workspaces << '\n';
    }
    return 0;
  }

  print_times(opened, queries.size(), [&](size_t i) { ask(handle, queries[i], results); });
}
