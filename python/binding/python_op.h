// Presents one case of a Python callable as an op, so that the usual checks and timer can run it.

#ifndef KERNELGATE_PYTHON_BINDING_PYTHON_OP_H_
#define KERNELGATE_PYTHON_BINDING_PYTHON_OP_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/perf_gates/proto/results.pb.h"
#include "kernelgate/python/binding/c_api.h"
#include "kernelgate/testing/device/instance.h"
#include "kernelgate/testing/timing/stopwatch.h"

namespace kernelgate::python {

struct TensorSpec {
  std::string name;
  DType type;
  testing::Role role;
  Shape shape;
  TensorOptions options;
};

TensorSpec SpecOf(const KgTensor& tensor);

// Turns the result of a callback into a status.
absl::Status Called(int succeeded);

class PythonOp {
 public:
  // `tensors` holds the arguments, and describe_results adds to it.
  PythonOp(const KgCase& python, const std::vector<TensorSpec>& tensors);
  PythonOp(const PythonOp&) = delete;
  ~PythonOp();

  const KgCase& python() const { return python_; }
  const testing::Case& test_case() const { return case_; }

  absl::Status DescribeResults();
  absl::StatusOr<runtime::Memory> Allocate(int64_t bytes) const;
  absl::Status Fill(int tensor, void* memory) const;

  // Runs `work`, and reports what its calls take from PyTorch's allocator to the AllocationLog.
  absl::Status WithMeter(const std::function<absl::Status()>& work);
  // Calls the op again, on the tensors of its last call, and sums up what it launches.
  absl::StatusOr<Launches> TraceCall(const std::string& architecture) const;
  // Times the iteration, but leaves out the copying of what the op returns.
  absl::StatusOr<std::vector<double>> Time(testing::Stopwatch& stopwatch,
                                           const testing::Iteration& iteration, int count);

 private:
  enum class Mode { kCollecting, kTimed, kMetered };

  std::vector<Tensor> AddTensors(Problem& q) const;
  void Define(Problem& q);
  bool Call();
  bool CallWithMeter();

  const KgCase& python_;
  const std::vector<TensorSpec>& specs_;
  testing::OpSpec op_;
  testing::Case case_;
  // These belong to the newest definition.
  std::vector<Tensor> tensors_;
  bool bound_ = false;
  std::vector<KgExpected> expected_;
  Mode mode_ = Mode::kCollecting;
  int64_t kept_bytes_ = 0;
};

}  // namespace kernelgate::python

#endif  // KERNELGATE_PYTHON_BINDING_PYTHON_OP_H_
