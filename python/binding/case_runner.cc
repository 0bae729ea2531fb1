#include "kernelgate/python/binding/case_runner.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/io/results_io.h"
#include "kernelgate/python/binding/streams.h"
#include "kernelgate/testing/verify/passes.h"
#include "kernelgate/testing/verify/verify.h"
#include "kernelgate/testing/verify/watched_call.h"

namespace kernelgate::python {
namespace {

using testing::DeviceLock;
using testing::Instance;
using testing::Session;

// The first call may compile and autotune, so it has this many times the usual limit.
constexpr double kFirstCallTimeouts = 30;
// A neighbour slows a processor for far longer than ten samples take.
constexpr std::chrono::milliseconds kShortestHostTiming(150);

// A gate explains only a case that it measures beyond its screening, and PyTorch's profiler is slow
// to start.
constexpr int kProcessThatTraces = 5;

// Returns the file in which a gate's processes note something of a case, or "" outside a gate.
std::string RecordOf(const char* what, const std::string& case_id) {
  const char* folder = std::getenv(perf_gates::kSharedFolderVariable);
  if (folder == nullptr) return "";
  return absl::StrCat(folder, "/", what, "-", std::hash<std::string>()(case_id));
}

bool IsHost(const runtime::DeviceInfo& device) { return device.backend == "cpu"; }

absl::Status VerifySummedErrors(Instance& instance, const KgCase& python) {
  // No other pass has these values.
  uint64_t draw = 200;
  for (int wants_more = 1; wants_more != 0; ++draw) {
    KG_RETURN_IF_ERROR(instance.Load({.draw = draw}));
    runtime::CallWatch watch;
    KG_RETURN_IF_ERROR(CallWatched(instance, {}, watch));
    KG_RETURN_IF_ERROR(Called(python.sum_errors(&wants_more)));
  }
  return absl::OkStatus();
}

class PythonStopwatch final : public testing::Stopwatch {
 public:
  PythonStopwatch(const CaseRunner& runner, std::unique_ptr<Stopwatch> device)
      : runner_(runner), device_(std::move(device)) {}

  absl::StatusOr<std::vector<double>> Time(const testing::Iteration& iteration,
                                           int count) override {
    // A processor's caches are never flushed, as in the CPU runner.
    testing::Iteration on_device = iteration;
    on_device.cold &= !IsHost(runner_.device());
    return runner_.op().Time(*device_, on_device, count);
  }

  absl::StatusOr<double> Exercise() override {
    if (!IsHost(runner_.device())) return device_->Exercise();
    // A GPU's exercise would take a processor seconds.
    constexpr int kHashes = 1 << 20;
    const double start = NowSeconds();
    for (int i = 0; i < kHashes; ++i) hash_ = harness::Hash(hash_, i);
    return (NowSeconds() - start) * 1e9;
  }

  absl::StatusOr<std::optional<double>> TimeLaunchOverhead() override {
    if (IsHost(runner_.device())) return std::nullopt;
    return device_->TimeLaunchOverhead();
  }
  bool IsOfHost() const override { return IsHost(runner_.device()); }
  std::optional<runtime::Telemetry> ReadTelemetry() override { return device_->ReadTelemetry(); }
  double NowSeconds() override { return device_->NowSeconds(); }

 private:
  const CaseRunner& runner_;
  std::unique_ptr<Stopwatch> device_;
  uint64_t hash_ = 0;
};

}  // namespace

CaseRunner::CaseRunner(runtime::DeviceInfo device, testing::SessionOptions options,
                       std::function<void(const std::string&)> on_hang)
    : device_(std::move(device)), options_(std::move(options)), on_hang_(std::move(on_hang)) {
  options_.allocate = [this](int64_t bytes) { return op_->Allocate(bytes); };
}

absl::StatusOr<std::unique_ptr<Session>> CaseRunner::OpenSession(DeviceLock::Mode mode,
                                                                 Stream stream) {
  options_.stream = stream;
  // Only a measuring process is our own.
  options_.tunes_heap = mode == DeviceLock::Mode::kExclusive;
  return Session::Open(device_, mode, options_, on_hang_);
}

absl::Status CaseRunner::TakeDevice(Stream stream) {
  if (session_ && session_->stream().handle == stream.handle) return absl::OkStatus();
  benchmarker_.reset();
  session_.reset();
  KG_ASSIGN_OR_RETURN(session_, OpenSession(DeviceLock::Mode::kExclusive, stream));
  return absl::OkStatus();
}

absl::Status CaseRunner::OpenBenchmarker() {
  KG_RETURN_IF_ERROR(TakeDevice(Stream{op_->python().stream}));
  if (benchmarker_) return absl::OkStatus();
  KG_ASSIGN_OR_RETURN(auto stopwatch, CreateDeviceStopwatch(*session_));
  benchmarker_.emplace(*session_, std::make_unique<PythonStopwatch>(*this, std::move(stopwatch)),
                       testing::Checks::kTimedCalls);
  if (const char* folder = std::getenv(perf_gates::kSharedFolderVariable))
    benchmarker_->ShareFolder(folder);
  return absl::OkStatus();
}

absl::StatusOr<Instance> CaseRunner::CallFirst(Session& session) {
  const testing::Case& test_case = op_->test_case();
  KG_ASSIGN_OR_RETURN(testing::Definition definition, Define(test_case));
  // The reference breaks ties as the call did.
  definition.references_read_outputs = !definition.deterministic;
  KG_ASSIGN_OR_RETURN(Instance instance,
                      Instance::Create(session, test_case.id, std::move(definition)));
  KG_RETURN_IF_ERROR(instance.Load(testing::Pass()));
  KG_RETURN_IF_ERROR(instance.Prepare(testing::kPoison));
  testing::Watchdog watchdog(kFirstCallTimeouts * options_.timeout_seconds, on_hang_);
  KG_RETURN_IF_ERROR(watchdog.Watch(test_case.id, [&] { return instance.Call(); }));
  KG_RETURN_IF_ERROR(session.Run(test_case.id, absl::OkStatus));
  return instance;
}

absl::Status CaseRunner::Verify(Instance& instance) const {
  KG_RETURN_IF_ERROR(VerifyEveryPass(instance).status());
  KG_RETURN_IF_ERROR(VerifySummedErrors(instance, op_->python()));
  return VerifyStreams(instance, op_->python());
}

absl::Status CaseRunner::Test(PythonOp& op) {
  op_ = &op;
  KG_ASSIGN_OR_RETURN(const auto session,
                      OpenSession(DeviceLock::Mode::kShared, Stream{op.python().stream}));
  KG_RETURN_IF_ERROR(op.DescribeResults());
  KG_ASSIGN_OR_RETURN(Instance instance, CallFirst(*session));
  return Verify(instance);
}

absl::Status CaseRunner::Record(PythonOp& op) {
  op_ = &op;
  KG_ASSIGN_OR_RETURN(const auto session,
                      OpenSession(DeviceLock::Mode::kShared, Stream{op.python().stream}));
  KG_RETURN_IF_ERROR(op.DescribeResults());
  KG_ASSIGN_OR_RETURN(const testing::Definition definition, Define(op.test_case()));
  for (const testing::Pass& pass : PassesOf(definition, /*passed_elsewhere=*/false)) {
    // Their values are of the random pass's kind.
    if (pass.kind == testing::Pass::Kind::kOther) continue;
    definition.ChooseValues(pass, options_.seed);
    KG_RETURN_IF_ERROR(Called(op.python().record_pass(pass.name.c_str())));
  }
  return absl::OkStatus();
}

// A gate on a command runs no separate correctness test, so its first process does that too.
absl::Status CaseRunner::VerifyOnceInAGate(Instance& instance) const {
  const std::string record = RecordOf("passed", instance.id());
  if (record.empty()) return Verify(instance);
  if (PathExists(record)) return absl::OkStatus();
  KG_RETURN_IF_ERROR(Verify(instance));
  return WriteFileAtomically(record, "", Survives::kCrash);
}

// Asking PyTorch's allocator is slow, so this has calls of its own.
absl::StatusOr<DeviceMemory> CaseRunner::VerifyAndMeasureMemory() {
  KG_ASSIGN_OR_RETURN(Instance instance, CallFirst(*session_));
  KG_RETURN_IF_ERROR(VerifyOnceInAGate(instance));
  KG_RETURN_IF_ERROR(instance.Load(testing::Pass()));
  KG_RETURN_IF_ERROR(instance.Prepare(testing::kPoison));
  testing::MemoryWatch memory;
  KG_RETURN_IF_ERROR(op_->WithMeter([&] {
    KG_RETURN_IF_ERROR(session_->Run(instance.id(), [&] { return instance.Call(); }));
    return LookForLeak(instance, memory);
  }));
  return memory.Finish(instance.definition());
}

CaseResult CaseRunner::TimeOnHost() {
  CaseResult result =
      benchmarker_->Measure(op_->test_case(), [&](const testing::Benchmarker::Sampler& sample) {
        using Clock = std::chrono::steady_clock;
        const Clock::time_point end = Clock::now() + kShortestHostTiming;
        for (int taken = 0; taken < benchmarker_->repetitions() || Clock::now() < end; ++taken) {
          KG_RETURN_IF_ERROR(sample().status());
        }
        return absl::OkStatus();
      });
  result.set_cache(CaseResult::HOT);
  // They would only repeat the times.
  result.clear_host_samples_ns();
  return result;
}

absl::Status CaseRunner::AddLaunchesOnceInAGate(CaseResult& result) {
  const std::string record = RecordOf("processes", result.id());
  if (record.empty()) return absl::OkStatus();
  const std::string marks = ReadFile(record).value_or("") + ".";
  KG_RETURN_IF_ERROR(WriteFileAtomically(record, marks, Survives::kCrash));
  if (std::ssize(marks) != kProcessThatTraces) return absl::OkStatus();
  KG_ASSIGN_OR_RETURN(const Instance instance, CallFirst(*session_));
  KG_ASSIGN_OR_RETURN(Launches launches, op_->TraceCall(device_.architecture));
  if (!launches.kernels().empty()) *result.mutable_launches() = std::move(launches);
  return absl::OkStatus();
}

absl::StatusOr<CaseResult> CaseRunner::Measure(PythonOp& op) {
  op_ = &op;
  KG_RETURN_IF_ERROR(OpenBenchmarker());
  if (session_->lost()) return benchmarker_->Measure(op.test_case());
  KG_RETURN_IF_ERROR(op.DescribeResults());
  KG_ASSIGN_OR_RETURN(DeviceMemory memory, VerifyAndMeasureMemory());
  CaseResult result = IsHost(device_) ? TimeOnHost() : benchmarker_->Measure(op.test_case());
  if (!result.has_memory()) return result;
  // The timer watches the whole device, and so also sees a leak that bypasses PyTorch.
  memory.set_leaked_bytes_per_call(
      std::max(memory.leaked_bytes_per_call(), result.memory().leaked_bytes_per_call()));
  *result.mutable_memory() = memory;
  KG_RETURN_IF_ERROR(AddLaunchesOnceInAGate(result));
  return result;
}

}  // namespace kernelgate::python
