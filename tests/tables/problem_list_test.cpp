#include <kernsel/workload/detail/gemm_columns.hpp>
#include <kernsel/workload/workload.hpp>
#include <kernsel/workload/workload_text.hpp>

#include "support/files.hpp"
#include "support/results.hpp"

namespace kernsel::test {
namespace {

Result<std::vector<ListedProblem<GemmProblem>>> gemms_in(std::string_view text,
                                                         const WorkloadOptions& options = {}) {
  return read_gemm_list(TextSource::memory(text, "p.csv"), options);
}

TEST(ProblemList, FillsInTheDefaultsAndSaysThatItAssumedBlas) {
  std::string note;
  WorkloadOptions options;
  options.logger = [&](Severity, std::string_view text) { note += text; };
  const auto rows = must(gemms_in("M,N,K\n3,4,5\n\n3,4,5\n0,1,1\n", options));
  ASSERT_EQ(rows.size(), 3U);
  GemmProblem expected;
  expected.m = 3;
  expected.n = 4;
  expected.k = 5;
  EXPECT_EQ(to_any(rows[1].request.problem), to_any(expected));
  EXPECT_EQ(rows[1].request.limits.workspace, Limits::unlimited);
  EXPECT_EQ(rows[1].line, 4U);
  EXPECT_THAT(note, mentions("p.csv", "BLAS"));
}

TEST(ProblemList, ReadsTheColumnsOfHipblasltsPublicCall) {
  const auto rows = must(gemms_in(
      "trans_a,trans_b,m,n,k,batch,lda,ldb,ldd,a_type,b_type,d_type,epilogue,workspace\n"
      "T,N,8,9,10,2,1,10,16,f8,bf8,f16,gelu_bias,1024\nN,T,8,9,10,1,8,9,8,i8,i8,i32,none,0\n"));
  EXPECT_EQ(gemm_text(rows[0].request.problem),
            "TN 8x9x10 batch=2 f8*bf8>f16 bias_type=f16 activation=gelu lda=1 ldc=16");
  EXPECT_EQ(rows[0].request.limits.workspace, 1024U);
  EXPECT_EQ(rows[1].request.problem.compute_type, DataType::i32);
}

TEST(ProblemList, ReadsTheColumnsOfTensileLite) {
  const auto rows = must(gemms_in(
      "arch,cus,a_type,b_type,cd_type,input_type,compute_type,xf32,bias_type,bias_src,activation,"
      "gradient,use_e,scale_ab,scale_cd,m,n,k,ldc,ldd,beta,kind\n"
      "gfx942,80,Half,Float8,Float,BFloat8Float8,Float,1,BFloat16,A,Dgelu,1,1,Vector,1,1,2,3,4,5,2,"
      "grid\n"));
  EXPECT_EQ(gemm_text(rows[0].request.problem),
            "NN 1x2x3 f16*f8>f32 input_a_type=bf8 bias_type=bf16 bias_source=A activation=dgelu "
            "e_type=f32 scale_ab=vector scale_cd=1 gradient=1 xf32=1 ldc=4 ldd=5");
  EXPECT_EQ(rows[0].request.problem.beta, Scalar::other);
}

TEST(ProblemList, RefusesARowThatCannotBeRead) {
  EXPECT_THAT(error_of(gemms_in("m,n,k\n1,1,1\n1,x,1\n")), mentions("line 3", "'n'", "'x'"));
  EXPECT_THAT(error_of(gemms_in("m,n,k\n1,1,-1\n")), mentions("line 2", "'k'", "negative"));
  EXPECT_THAT(error_of(gemms_in("m,n,k\n1,,1\n")), mentions("line 2", "n is missing"));
  EXPECT_THAT(error_of(gemms_in("m,n,k,a_type\n1,1,1,f17\n")), mentions("a_type", "'f17'"));
  EXPECT_THAT(error_of(gemms_in("m,n,k,bias_type\n1,1,1,f17\n")), mentions("bias_type", "'f17'"));
  EXPECT_THAT(error_of(gemms_in("m,n,k,epilogue\n1,1,1,geluu\n")), mentions("'geluu'"));
  EXPECT_THAT(error_of(gemms_in("m,n,k,b,batch\n1,1,1,1,1\n")), mentions("'b' and 'batch'"));
  EXPECT_THAT(error_of(gemms_in("m,n\n1,1\n")), mentions("line 1", "no column 'k'"));
  EXPECT_THAT(error_of(gemms_in("")), mentions("p.csv is empty"));
}

TEST(ProblemList, ReadsTheFieldsOfAnySchema) {
  const Schema schema{"softmax", {{"type", Role::kind, {"f32", "f16"}}, {"rows", Role::size}}};
  const auto read = [&](std::string_view text) {
    return read_problem_list(schema, TextSource::memory(text));
  };
  const auto rows = must(read("note;Rows;Type;workspace\nx;7;F16;64\n"));
  EXPECT_EQ(schema.text(rows.at(0).request.problem), "type=f16 rows=7");
  EXPECT_EQ(rows[0].request.limits.workspace, 64U);
  EXPECT_THAT(error_of(read("rows,type\n7,f64\n")), mentions("line 2", "'f64'", "f32, f16"));
  EXPECT_THAT(error_of(read("rows\n7\n")), mentions("no column 'type'"));
}

TEST(ProblemList, GivesAnyGemmFormatToASchemaOfGemmFields) {
  const Schema schema{"", {{"m"}, {"n"}, {"k"}, {"batch"}, {"trans_a", Role::kind}}};
  for (const char* text : {"m,n,k,batch,trans_a\n2,3,4,1,1\n", "m,n,k,batch,trans_a\n2,3,4,1,T\n",
                           "m,n,k,transA\n2,3,4,T\n", "GemmTunableOp_Half_TN,tn_2_3_4\n"}) {
    const auto rows = must(read_problem_list(schema, TextSource::memory(text)));
    EXPECT_EQ(schema.text(rows.at(0).request.problem), "m=2 n=3 k=4 batch=1 trans_a=1") << text;
  }
}

TEST(ProblemList, MakesOneRequestFromNamedCells) {
  const auto request = must(detail::gemm_request(
      {{"m", "1"}, {"n", "2"}, {"k", "3"}, {"trans-a", "t"}, {"type", "bf16"}}));
  EXPECT_EQ(gemm_text(request.problem), "TN 1x2x3 bf16");
  EXPECT_THAT(error_of(detail::gemm_request({{"epiloge", "bias"}})), mentions("mean 'epilogue'"));
  const Schema schema{"", {{"rows"}, {"columns"}}};
  EXPECT_EQ(must(detail::problem_request(schema, {{"columns", "2"}, {"rows", "1"}})).problem,
            (AnyProblem{{1, 2}}));
  EXPECT_THAT(error_of(detail::problem_request(schema, {{"rows", "1"}})),
              mentions("'columns' is missing"));
}

}  // namespace
}  // namespace kernsel::test
