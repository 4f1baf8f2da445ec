- {function: matmul, M: 8, N: 4, K: 2, use_e: true, aux_type: f32_r, call_count: 3}
- rocblas_function: "rocblas_sgemm"
  M: 1
  N: 2
  K: 3
