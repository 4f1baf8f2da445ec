#include "instantiate.hpp"
#include "kernels.hpp"
#include "slice.hpp"

namespace dnn::kernels {
namespace {

using kernsel::Status;

template <class Operation, class T, int Vector, int Packs>
__global__ void __launch_bounds__(1024) resident_kernel(Job job, int row_threads) {
  resident_row<Operation, T, Vector, Packs>(job, row_threads);
}

template <class Operation, class T, int Vector>
using Chunk = Slice<Operation, T, Vector, streamed_packs>;

template <class Operation, class T, int Vector>
__device__ Chunk<Operation, T, Vector> load_chunk(const Job& job, Index row, int chunk) {
  const int threads = blockDim.x;
  return {job, row, chunk * streamed_packs * threads, static_cast<int>(threadIdx.x), threads};
}

/// One block reads a row twice, the second time backwards: the end is likeliest to be in cache.
template <class Operation, class T, int Vector>
__global__ void __launch_bounds__(1024) looped_kernel(Job job, int chunks) {
  Summary summary{lowest, 0};
  for (int chunk = 0; chunk < chunks; ++chunk) {
    summary = merge<Operation>(summary,
                               load_chunk<Operation, T, Vector>(job, blockIdx.x, chunk).summary());
  }
  summary = merge_row<Operation>(summary, blockDim.x);
  for (int chunk = chunks - 1; chunk >= 0; --chunk) {
    load_chunk<Operation, T, Vector>(job, blockIdx.x, chunk).write(job, summary);
  }
}

// A summary travels between blocks as one word, so it needs no fence.
using Word = unsigned long long;
constexpr Word unwritten = ~Word{0};  // No summary: `largest` is never NaN.

template <class Operation, class T, int Vector>
__device__ void publish_summary(const Job& job, unsigned chunk, unsigned chunks,
                                volatile Word* summaries) {
  auto slice = load_chunk<Operation, T, Vector>(job, chunk / chunks, chunk % chunks);
  const Summary summary = merge_row<Operation>(slice.summary(), blockDim.x);
  if (threadIdx.x == 0) summaries[chunk] = gpu::bit_cast<Word>(summary);
}

template <class Operation, class T, int Vector>
__device__ void write_chunk(const Job& job, unsigned chunk, unsigned chunks,
                            const volatile Word* summaries) {
  const auto slice = load_chunk<Operation, T, Vector>(job, chunk / chunks, chunk % chunks);
  Summary summary{lowest, 0};
  for (unsigned other = threadIdx.x; other < chunks; other += blockDim.x) {
    Word word = unwritten;
    while (word == unwritten) word = summaries[chunk / chunks * chunks + other];
    summary = merge<Operation>(summary, gpu::bit_cast<Summary>(word));
  }
  slice.write(job, merge_row<Operation>(summary, blockDim.x));
}

template <class Operation, class T, int Vector>
__global__ void __launch_bounds__(1024)
    pass_kernel(Job job, int chunks, Word* summaries, bool second) {
  if (second) {
    write_chunk<Operation, T, Vector>(job, gridDim.x - 1 - blockIdx.x, chunks, summaries);
  } else {
    publish_summary<Operation, T, Vector>(job, blockIdx.x, chunks, summaries);
  }
}

/// Both passes in one launch, the second `lag` chunks behind the first, so that it reads from
/// cache. Blocks number themselves as they start, and wait only for lower numbers, which never wait
/// before they publish. No order of scheduling can therefore deadlock.
template <class Operation, class T, int Vector>
__global__ void __launch_bounds__(1024)
    pipelined_kernel(Job job, int chunks, unsigned lag, Word* summaries) {
  __shared__ unsigned ticket;
  const unsigned total = gridDim.x - lag;
  if (threadIdx.x == 0) ticket = atomicAdd(reinterpret_cast<unsigned*>(summaries + total), 1U) + 1;
  __syncthreads();
  if (ticket < total) publish_summary<Operation, T, Vector>(job, ticket, chunks, summaries);
  __syncthreads();
  if (ticket >= lag) write_chunk<Operation, T, Vector>(job, ticket - lag, chunks, summaries);
}

/// Returns `launch(operation, element, vector)`, each with the type that is named for it.
template <class Launch>
Status with_form(Form form, Knobs knobs, Launch launch) {
  return gpu::with_type(form.dtype, [&](auto element) {
    return kernsel::with_constant(vectors, knobs.vector, [&](auto vector) {
      using T = decltype(element);
      if constexpr (decltype(vector)::value * sizeof(T) <= widest_load) {
        return form.rms_norm ? launch(RmsNorm{}, T{}, vector) : launch(Softmax{}, T{}, vector);
      } else {
        return gpu::not_compiled();
      }
    });
  });
}

}  // namespace

Status resident(const Job& job, Form form, Knobs knobs, int row_threads, hipStream_t stream) {
  const std::int64_t blocks = gpu::divide_up(job.rows, knobs.threads / row_threads);
  return with_form(form, knobs, [&](auto operation, auto element, auto vector) {
    return kernsel::with_constant(resident_packs, knobs.packs, [&](auto packs) {
      return gpu::launch(resident_kernel<decltype(operation), decltype(element),
                                         decltype(vector)::value, decltype(packs)::value>,
                         blocks, knobs.threads, stream, job, row_threads);
    });
  });
}

Status looped(const Job& job, Form form, Knobs knobs, hipStream_t stream) {
  const auto chunks = static_cast<int>(chunks_of(job.columns, knobs));
  return with_form(form, knobs, [&](auto operation, auto element, auto vector) {
    return gpu::launch(
        looped_kernel<decltype(operation), decltype(element), decltype(vector)::value>, job.rows,
        knobs.threads, stream, job, chunks);
  });
}

Status multi_pass(const Job& job, Form form, Knobs knobs, void* workspace, hipStream_t stream) {
  const auto chunks = static_cast<int>(chunks_of(job.columns, knobs));
  return with_form(form, knobs, [&](auto operation, auto element, auto vector) {
    const auto pass = [&](bool second) {
      return gpu::launch(
          pass_kernel<decltype(operation), decltype(element), decltype(vector)::value>,
          job.rows * chunks, knobs.threads, stream, job, chunks, static_cast<Word*>(workspace),
          second);
    };
    const Status first = pass(false);
    return first ? pass(true) : first;
  });
}

Status pipelined(const Job& job, Form form, Knobs knobs, void* workspace, hipStream_t stream) {
  const auto chunks = static_cast<int>(chunks_of(job.columns, knobs));
  const std::int64_t total = job.rows * chunks;
  const auto lag = static_cast<unsigned>(lag_for(chunks, knobs.threads));
  KERNSEL_TRY(gpu::launched(hipMemsetAsync(workspace, 0xFF, workspace_for(total), stream)));
  return with_form(form, knobs, [&](auto operation, auto element, auto vector) {
    return gpu::launch(
        pipelined_kernel<decltype(operation), decltype(element), decltype(vector)::value>,
        total + lag, knobs.threads, stream, job, chunks, lag, static_cast<Word*>(workspace));
  });
}

}  // namespace dnn::kernels
