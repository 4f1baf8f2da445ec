// What host code hands to a kernel. hipRTC compiles this text too, so it includes nothing.
#ifndef EXAMPLES_DNN_JOB_HPP
#define EXAMPLES_DNN_JOB_HPP

namespace dnn {

struct Job {
  const void* x;
  const void* weight;
  void* y;
  long long rows;
  int columns;
  float epsilon;
};

}  // namespace dnn

#endif
