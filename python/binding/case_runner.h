// Tests and measures Python ops on one device, one case at a time.

#ifndef KERNELGATE_PYTHON_BINDING_CASE_RUNNER_H_
#define KERNELGATE_PYTHON_BINDING_CASE_RUNNER_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/python/binding/python_op.h"
#include "kernelgate/testing/timing/benchmarker.h"

namespace kernelgate::python {

class CaseRunner {
 public:
  CaseRunner(runtime::DeviceInfo device, testing::SessionOptions options,
             std::function<void(const std::string&)> on_hang);
  CaseRunner(const CaseRunner&) = delete;

  const runtime::DeviceInfo& device() const { return device_; }
  // Returns the op that is being tested or measured.
  PythonOp& op() const { return *op_; }

  // These two hold a shared lock on the device until they return.
  absl::Status Test(PythonOp& op);
  absl::Status Record(PythonOp& op);
  // Takes an exclusive lock on the device, and keeps it. Do so before PyTorch opens the device, as
  // that would disturb another process's times.
  absl::Status TakeDevice(Stream stream);
  absl::StatusOr<CaseResult> Measure(PythonOp& op);

 private:
  absl::StatusOr<std::unique_ptr<testing::Session>> OpenSession(testing::DeviceLock::Mode mode,
                                                                Stream stream);
  absl::Status OpenBenchmarker();
  absl::StatusOr<testing::Instance> CallFirst(testing::Session& session);
  absl::Status Verify(testing::Instance& instance) const;
  absl::Status VerifyOnceInAGate(testing::Instance& instance) const;
  absl::StatusOr<DeviceMemory> VerifyAndMeasureMemory();
  CaseResult TimeOnHost();
  absl::Status AddLaunchesOnceInAGate(CaseResult& result);

  runtime::DeviceInfo device_;
  testing::SessionOptions options_;
  std::function<void(const std::string&)> on_hang_;
  PythonOp* op_ = nullptr;
  std::unique_ptr<testing::Session> session_;
  std::optional<testing::Benchmarker> benchmarker_;
};

}  // namespace kernelgate::python

#endif  // KERNELGATE_PYTHON_BINDING_CASE_RUNNER_H_
