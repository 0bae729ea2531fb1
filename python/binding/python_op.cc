#include "kernelgate/python/binding/python_op.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string_view>

#include "kernelgate/common/status_macros.h"
#include "kernelgate/runtime/allocation_log.h"
#include "kernelgate/runtime/harness/harness.h"
#include "kernelgate/testing/timing/launches.h"

namespace kernelgate::python {
namespace {

using runtime::AllocationLog;
using testing::Role;

constexpr char kRaised[] = "Python raised an exception";

Bounded ElementOf(const KgExpected& expected, const Tensor& output, const Index& index) {
  if (expected.values == nullptr) return {0, std::numeric_limits<double>::infinity()};
  const int64_t number = output.state().Number(index);
  const double value = expected.values[number];
  if (!std::isfinite(value)) return value;
  const int64_t row = output.shape().empty() ? 0 : number / output.shape().back();
  return {value, expected.relative * std::abs(value) + expected.absolute[row]};
}

}  // namespace

TensorSpec SpecOf(const KgTensor& tensor) {
  TensorSpec spec = {tensor.name,
                     *std::ranges::find(kAllDTypes, std::string_view(tensor.type), NameOf),
                     static_cast<Role>(tensor.role),
                     Shape(tensor.shape, tensor.shape + tensor.rank),
                     {.strides = Shape(tensor.strides, tensor.strides + tensor.rank),
                      .misalign = tensor.misalign}};
  if (tensor.range != nullptr) spec.options.range = Range{tensor.range[0], tensor.range[1]};
  return spec;
}

absl::Status Called(int succeeded) {
  return succeeded != 0 ? absl::OkStatus() : absl::InternalError(kRaised);
}

PythonOp::PythonOp(const KgCase& python, const std::vector<TensorSpec>& tensors)
    : python_(python), specs_(tensors) {
  op_.define = [this](const Params&, Problem& q) { Define(q); };
  case_ = {&op_, python.id, Params("", {}, op_.variants.front()),
           python.hot != 0 ? Cache::kHot : Cache::kCold};
}

PythonOp::~PythonOp() { AllocationLog::Get().NoteFree(this); }

std::vector<Tensor> PythonOp::AddTensors(Problem& q) const {
  std::vector<Tensor> tensors;
  for (const auto& [name, type, role, shape, options] : specs_) {
    tensors.push_back(role == Role::kIn      ? q.In(name, type, shape, options)
                      : role == Role::kOut   ? q.Out(name, type, shape, options)
                      : role == Role::kInOut ? q.InOut(name, type, shape, options)
                                             : q.Workspace(shape.front()));
  }
  return tensors;
}

absl::Status PythonOp::DescribeResults() {
  testing::Definition arguments;
  Problem q(arguments);
  tensors_ = AddTensors(q);
  KG_RETURN_IF_ERROR(arguments.FirstMistake());
  arguments.ChooseValues(testing::Pass(), /*seed=*/1);
  KG_RETURN_IF_ERROR(arguments.FirstMistake());
  const absl::Status status = Called(python_.describe_results());
  tensors_.clear();
  return status;
}

void PythonOp::Define(Problem& q) {
  tensors_ = AddTensors(q);
  bound_ = false;
  q.Launch([this](Stream) {
    return Call() ? LaunchStatus::Ok() : LaunchStatus{LaunchStatus::kRuntimeError, kRaised};
  });
  q.ExpectHost({}, {}, [this] {
    if (python_.expect(expected_.data()) == 0) std::ranges::fill(expected_, KgExpected{});
  });
  expected_.clear();
  for (const Tensor& tensor : tensors_) {
    if (!tensor.state().is_output()) continue;
    q.Expect(tensor, [this, tensor, number = expected_.size()](const Index& index) {
      return ElementOf(expected_[number], tensor, index);
    });
    expected_.emplace_back();
  }
  if (python_.deterministic == 0) q.Nondeterministic();
  if (python_.special_values != 0) q.SpecialValues();
  q.Flops(python_.flops);
  if (python_.bytes >= 0) q.Bytes(python_.bytes);
}

absl::StatusOr<runtime::Memory> PythonOp::Allocate(int64_t bytes) const {
  void* memory = nullptr;
  KG_RETURN_IF_ERROR(Called(python_.allocate(bytes, &memory)));
  return runtime::Memory(memory, python_.release);
}

// The reference gets values of its own, since the op may have changed those that it was given.
absl::Status PythonOp::Fill(int tensor, void* memory) const {
  const testing::TensorState& state = tensors_[tensor].state();
  const int64_t count = state.layout().count;
  const Stream stream = {python_.stream};
  if (const std::byte* custom = state.custom_elements()) {
    return runtime::CopyToDevice(memory, custom, count * SizeOf(state.type()), stream);
  }
  return runtime::ToStatus(harness::Fill(
      {memory, InfoOf(state.type()), harness::Layout::Packed(count)}, state.generator(), stream));
}

bool PythonOp::Call() {
  if (!bound_) {
    std::vector<void*> starts;
    for (const Tensor& tensor : tensors_) starts.push_back(tensor.device());
    bound_ = python_.bind(starts.data()) != 0;
    if (!bound_) return false;
  }
  if (mode_ == Mode::kMetered) return CallWithMeter();
  return python_.call() != 0 && (mode_ == Mode::kTimed || python_.collect() != 0);
}

// The log sees all of the op's memory as one allocation, which changes its size.
bool PythonOp::CallWithMeter() {
  int64_t peak = 0, kept = 0;
  if (python_.call_with_meter(&peak, &kept) == 0) return false;
  for (const int64_t bytes : {kept_bytes_ + peak, kept_bytes_ + kept}) {
    AllocationLog::Get().NoteFree(this);
    AllocationLog::Get().NoteAllocation(this, std::max<int64_t>(bytes, 0));
  }
  kept_bytes_ += kept;
  return true;
}

absl::Status PythonOp::WithMeter(const std::function<absl::Status()>& work) {
  mode_ = Mode::kMetered;
  absl::Status status = work();
  mode_ = Mode::kCollecting;
  return status;
}

absl::StatusOr<Launches> PythonOp::TraceCall(const std::string& architecture) const {
  KgLaunch* traced = nullptr;
  int count = 0;
  KG_RETURN_IF_ERROR(Called(python_.call_with_trace(&traced, &count)));
  // A kernel's facts stand in for its handle.
  std::map<std::string_view, runtime::KernelFacts> kernels;
  std::vector<runtime::SeenLaunch> seen;
  for (const KgLaunch& each : std::span(traced, count)) {
    if (each.is_kernel == 0) {
      seen.push_back({.operation = each.name});
      continue;
    }
    kernels[each.name] = {each.name, each.registers};
    seen.push_back({&kernels[each.name], std::to_array(each.grid), std::to_array(each.block),
                    each.shared_bytes});
  }
  return testing::DescribeLaunches(seen, architecture, [](const runtime::SeenLaunch& launch) {
    return std::optional(*static_cast<const runtime::KernelFacts*>(launch.kernel));
  });
}

absl::StatusOr<std::vector<double>> PythonOp::Time(testing::Stopwatch& stopwatch,
                                                   const testing::Iteration& iteration, int count) {
  testing::Iteration collecting = iteration;
  collecting.after = [&](int number) {
    KG_RETURN_IF_ERROR(Called(python_.collect()));
    return iteration.after(number);
  };
  mode_ = Mode::kTimed;
  absl::StatusOr<std::vector<double>> times = stopwatch.Time(collecting, count);
  mode_ = Mode::kCollecting;
  return times;
}

}  // namespace kernelgate::python
