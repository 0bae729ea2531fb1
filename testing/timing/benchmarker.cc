#include "kernelgate/testing/timing/benchmarker.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/statistics/summary.h"
#include "kernelgate/testing/timing/launches.h"
#include "kernelgate/testing/timing/layer_costs.h"
#include "kernelgate/testing/timing/reuse.h"
#include "kernelgate/testing/verify/verify.h"

namespace kernelgate::testing {
namespace {

// Above this, how much a launch costs in this process is under 1% of the time. Nor can so short a
// kernel slow the clocks, and with them the kernel that measures that cost.
constexpr double kShortCaseNanoseconds = 20e3;

constexpr int64_t kMaxTimedCallsForLeak = 512;

void AddTelemetry(const runtime::Telemetry& telemetry, Clocks& clocks) {
  const int lowest = clocks.min_core_mhz();
  clocks.set_min_core_mhz(lowest == 0 ? telemetry.core_mhz : std::min(lowest, telemetry.core_mhz));
  clocks.set_max_core_mhz(std::max(clocks.max_core_mhz(), telemetry.core_mhz));
  clocks.set_memory_mhz(telemetry.memory_mhz);
  clocks.set_power_capped_samples(clocks.power_capped_samples() + int{telemetry.power_capped});
  clocks.set_throttled_samples(clocks.throttled_samples() + int{telemetry.throttled});
}

absl::Status CheckRate(const runtime::DeviceInfo& device, const Definition& definition,
                       double nanoseconds) {
  if (!(nanoseconds > 0) || !std::isfinite(nanoseconds)) {
    return absl::InternalError(absl::StrCat("the device reported a time of ", nanoseconds, " ns"));
  }
  const double seconds = nanoseconds * 1e-9;
  double peak_flops = 0;
  for (const Tensor& tensor : definition.tensors) {
    if (!tensor.state().is_input()) continue;
    peak_flops = std::max(peak_flops, runtime::PeakFlops(device, tensor.type()));
  }
  constexpr char kCause[] = "work is being skipped, or runs on another stream than the one given";
  if (peak_flops > 0 && definition.flops / seconds > peak_flops) {
    return absl::DataLossError(
        absl::StrFormat("%.0f TFLOP/s is above the device's peak of %.0f: %s",
                        definition.flops / seconds / 1e12, peak_flops / 1e12, kCause));
  }
  // Bytes that fit in the cache may never reach memory.
  const double rate =
      (definition.Bytes() - static_cast<double>(device.last_level_cache_bytes)) / seconds;
  if (device.peak_bytes_per_second > 0 && rate > device.peak_bytes_per_second) {
    return absl::DataLossError(absl::StrFormat("%.0f GB/s is above the device's peak of %.0f: %s",
                                               rate / 1e9, device.peak_bytes_per_second / 1e9,
                                               kCause));
  }
  return absl::OkStatus();
}

}  // namespace

CaseResult::Status ResultStatus(const absl::Status& status) {
  if (status.ok()) return CaseResult::OK;
  if (absl::IsDataLoss(status)) return CaseResult::WRONG;
  if (absl::IsUnimplemented(status)) return CaseResult::UNSUPPORTED;
  if (absl::IsAborted(status)) return CaseResult::BAD_ENVIRONMENT;
  return CaseResult::ERROR;
}

CaseResult PlannedResult(const Case& test_case) {
  CaseResult result;
  result.set_id(test_case.id);
  result.set_op(test_case.op->name);
  result.set_variant(test_case.params.variant());
  result.set_peer(test_case.peer);
  result.set_message("the process ended before this case");
  return result;
}

absl::StatusOr<Benchmarker> Benchmarker::Create(Session& session, Checks checks, Timing timing) {
  std::unique_ptr<Stopwatch> stopwatch;
  if (!session.device().emulated) {
    KG_ASSIGN_OR_RETURN(stopwatch, CreateDeviceStopwatch(session));
  }
  return Benchmarker(session, std::move(stopwatch), checks, timing);
}

Benchmarker::Benchmarker(Session& session, std::unique_ptr<Stopwatch> stopwatch, Checks checks,
                         Timing timing)
    : session_(session), stopwatch_(std::move(stopwatch)), checks_(checks), timing_(timing) {
  if (stopwatch_) warmer_.emplace(*stopwatch_);
}

void Benchmarker::ShareFolder(const std::string& folder) {
  // Each emulated device is measured once, so it has nothing to share.
  if (!stopwatch_) return;
  shared_folder_ = folder;
  verified_ = VerifiedOutputs(folder + "/verified");
  warmer_->ShareFile(folder + "/warm");
}

CaseResult Benchmarker::Measure(const Case& test_case) {
  return Measure(test_case, [this](const Sampler& sample) {
    for (int i = 0; i < repetitions(); ++i) KG_RETURN_IF_ERROR(sample().status());
    return absl::OkStatus();
  });
}

CaseResult Benchmarker::Measure(const Case& test_case, const Loop& loop) {
  CaseResult result = PlannedResult(test_case);
  if (session_.lost()) {
    result.set_message("not run: an earlier case's fault took the device from this process");
    return result;
  }
  result.clear_message();
  const absl::Status status = Run(test_case, loop, result);
  result.set_status(ResultStatus(status));
  if (!status.ok()) result.set_message(std::string(status.message()));
  // No reader can then take the speed of a wrong kernel for a result.
  if (!status.ok() && result.status() != CaseResult::BAD_ENVIRONMENT) {
    result.clear_samples_ns();
    result.clear_tail_ns();
    result.clear_launch_overhead_ns();
    result.clear_host_samples_ns();
    result.clear_memory();
    result.clear_counts();
    result.clear_layers();
  }
  return result;
}

absl::Status Benchmarker::Run(const Case& test_case, const Loop& loop, CaseResult& result) {
  MemoryWatch memory;
  KG_ASSIGN_OR_RETURN(Definition definition, Define(test_case, session_.device()));
  result.set_flops(definition.flops);
  result.set_bytes(definition.Bytes());
  KG_ASSIGN_OR_RETURN(Instance instance,
                      Instance::Create(session_, test_case.id, std::move(definition)));
  if (checks_ == Checks::kEveryPass) KG_RETURN_IF_ERROR(VerifyEveryPass(instance).status());
  KG_RETURN_IF_ERROR(stopwatch_ ? TimeAndVerify(instance, test_case.cache, loop, memory, result)
                                : CountAndVerify(instance, loop, memory, result));
  *result.mutable_memory() = memory.Finish(instance.definition());
  if (!instance.definition().layers.empty()) {
    KG_RETURN_IF_ERROR(AddLayers(instance, test_case.cache, result));
  }
  // Fewer than half of the samples cannot decide the median.
  const int throttled = result.clocks().throttled_samples();
  if (throttled > 0 && 2 * throttled >= result.samples_ns_size()) {
    return absl::AbortedError(absl::StrFormat(
        "the device was in thermal or hardware slowdown, down to %d MHz, in %d of %d samples",
        result.clocks().min_core_mhz(), throttled, result.samples_ns_size()));
  }
  return absl::OkStatus();
}

// Adds to the result's verification, and leaves this call's own figures in `errors`.
absl::Status Benchmarker::Verify(Instance& instance, Effort effort, Errors& errors,
                                 CaseResult& result) {
  if (checks_ == Checks::kNone) return absl::OkStatus();
  KG_ASSIGN_OR_RETURN(errors, verified_.Verify(instance, effort));
  Verification& all = *result.mutable_verification();
  all.set_elements_checked(all.elements_checked() + errors.checked);
  all.set_max_abs_error(std::max(all.max_abs_error(), errors.max_abs));
  all.set_max_error_over_bound(std::max(all.max_error_over_bound(), errors.max_over_bound));
  return absl::OkStatus();
}

absl::Status Benchmarker::AddLayers(Instance& instance, Cache cache, CaseResult& result) {
  const auto count = [&](CaseResult& layer) { return Count(instance, layer); };
  KG_ASSIGN_OR_RETURN(*result.mutable_layers(), stopwatch_
                                                    ? TimeLayers(instance, *stopwatch_, cache)
                                                    : CountLayers(instance, count));
  // A graph's replay shows no launch.
  if (stopwatch_ && !result.has_launches()) {
    KG_ASSIGN_OR_RETURN(const auto seen, WatchLayers(instance));
    Launches launches = DescribeLaunches(seen, session_.device().architecture);
    if (!launches.kernels().empty()) *result.mutable_launches() = std::move(launches);
  }
  return absl::OkStatus();
}

absl::Status Benchmarker::Count(Instance& instance, CaseResult& result) {
  const std::optional<runtime::WorkCounts> before = runtime::ReadWorkCounts();
  runtime::SetRequestCounting(true);
  const absl::Status called = session_.Run(instance.id(), [&] { return instance.Call(); });
  runtime::SetRequestCounting(false);
  KG_RETURN_IF_ERROR(called);
  const std::optional<runtime::WorkCounts> after = runtime::ReadWorkCounts();
  if (!before || !after) return absl::InternalError("this device does not count its work");
  Counts& counts = *result.mutable_counts();
  counts.set_launches(after->launches - before->launches);
  counts.set_global_bytes_read(after->global_bytes_read - before->global_bytes_read);
  counts.set_global_bytes_written(after->global_bytes_written - before->global_bytes_written);
  counts.set_matrix_instructions(after->matrix_instructions - before->matrix_instructions);
  counts.set_barriers(after->barriers - before->barriers);
  counts.set_global_requests(after->global_requests - before->global_requests);
  counts.set_global_sectors(after->global_sectors - before->global_sectors);
  counts.set_shared_requests(after->shared_requests - before->shared_requests);
  counts.set_shared_bank_conflicts(after->shared_bank_conflicts - before->shared_bank_conflicts);
  if (session_.device().backend != "sim") return absl::OkStatus();
  counts.set_vector_instructions(after->vector_instructions - before->vector_instructions);
  counts.set_scalar_instructions(after->scalar_instructions - before->scalar_instructions);
  counts.set_branch_instructions(after->branch_instructions - before->branch_instructions);
  counts.set_scratch_bytes(after->scratch_bytes - before->scratch_bytes);
  return absl::OkStatus();
}

absl::Status Benchmarker::CountAndVerify(Instance& instance, const Loop& loop, MemoryWatch& memory,
                                         CaseResult& result) {
  KG_RETURN_IF_ERROR(instance.Load(Pass()));
  KG_RETURN_IF_ERROR(instance.Prepare(kPoison));
  KG_RETURN_IF_ERROR(loop([&]() -> absl::StatusOr<double> {
    KG_RETURN_IF_ERROR(Count(instance, result));
    return 0.0;
  }));
  Errors errors;
  KG_RETURN_IF_ERROR(Verify(instance, Effort::kThorough, errors, result));
  KG_RETURN_IF_ERROR(LookForLeak(instance, memory));
  return VerifyExactlyIfLoose(instance, errors, Effort::kThorough);
}

absl::Status Benchmarker::TimeAndVerify(Instance& instance, Cache cache, const Loop& loop,
                                        MemoryWatch& memory, CaseResult& result) {
  result.set_cache(cache == Cache::kCold ? CaseResult::COLD : CaseResult::HOT);
  const Effort effort = checks_ == Checks::kTimedCalls ? Effort::kQuick : Effort::kStandard;
  Errors errors;
  CaseTimer timer(*stopwatch_, instance, cache, checks_ != Checks::kNone);
  KG_RETURN_IF_ERROR(timer.CallOnFirstInputs());
  if (timer.TimesFirstInputs()) KG_RETURN_IF_ERROR(Verify(instance, effort, errors, result));
  KG_RETURN_IF_ERROR(timer.LoadSecondInputs());

  // The first reading starts the driver's library, which must not leave a warm device idle.
  stopwatch_->ReadTelemetry();
  KG_RETURN_IF_ERROR(warmer_->WarmIfIdle());
  KG_RETURN_IF_ERROR(timer.WarmUp(timing_));
  KG_RETURN_IF_ERROR(TakeSamples(timer, loop, memory, result));
  warmer_->NoteBusy();
  KG_RETURN_IF_ERROR(timer.Finish());
  Launches launches = DescribeLaunches(timer.launches(), session_.device().architecture);
  if (!launches.kernels().empty()) *result.mutable_launches() = std::move(launches);

  const int64_t references_run = verified_.references_run();
  const absl::Status verified = Verify(instance, effort, errors, result);
  if (absl::IsDataLoss(verified) && timer.IgnoredNewInputs()) {
    return absl::DataLossError(absl::StrCat(
        "new values at the same addresses gave the old output, so the op seems to remember its "
        "result: ",
        verified.message()));
  }
  KG_RETURN_IF_ERROR(verified);
  if (memory.Growth() > 0) {
    KG_RETURN_IF_ERROR(FollowGrowth(instance, memory, timer.calls(), kMaxTimedCallsForLeak));
  }
  // One process of a gate is enough to catch an op that starts to reuse old results late in the
  // run.
  if (!timer.TimesFirstInputs() && verified_.references_run() > references_run) {
    KG_RETURN_IF_ERROR(timer.CallOnFirstInputsAgain());
  }
  for (const double nanoseconds : result.samples_ns()) {
    KG_RETURN_IF_ERROR(CheckRate(session_.device(), instance.definition(), nanoseconds));
  }
  if (checks_ == Checks::kTimedCalls && timing_ == Timing::kStandard && !timer.TimesNewInputs()) {
    KG_RETURN_IF_ERROR(AddTimeSavedByReuse(instance, cache, timer.TimesFirstInputs(), result));
  }
  return VerifyExactlyIfLoose(instance, errors, effort);
}

// A right op may gain too, as by tuning itself for sizes that depend on the values. So the case is
// not wrong, but has the time that new inputs take.
absl::Status Benchmarker::AddTimeSavedByReuse(Instance& instance, Cache cache,
                                              bool may_change_inputs, CaseResult& result) {
  const bool shares = !shared_folder_.empty();
  const std::string record =
      absl::StrCat(shared_folder_, "/no-reuse-", std::hash<std::string>()(instance.id()));
  if (shares && PathExists(record)) return absl::OkStatus();
  KG_ASSIGN_OR_RETURN(const std::optional<double> saved,
                      TimeSavedByReuse(*stopwatch_, instance, cache, may_change_inputs));
  warmer_->NoteBusy();
  if (!saved) return shares ? WriteFileAtomically(record, "", Survives::kCrash) : absl::OkStatus();
  if (*saved == 0) return absl::OkStatus();
  for (double& nanoseconds : *result.mutable_samples_ns()) nanoseconds += *saved;
  if (result.has_tail_ns()) result.set_tail_ns(result.tail_ns() + *saved);
  result.set_message(absl::StrFormat(
      "the op is faster on values that it has seen, so %.1f us are added to its times",
      *saved / 1e3));
  return absl::OkStatus();
}

absl::Status Benchmarker::TakeSamples(CaseTimer& timer, const Loop& loop, MemoryWatch& memory,
                                      CaseResult& result) {
  std::vector<double> overheads_ns;
  KG_RETURN_IF_ERROR(memory.Read(timer.calls()));
  KG_RETURN_IF_ERROR(loop([&]() -> absl::StatusOr<double> {
    KG_ASSIGN_OR_RETURN(const CaseTimer::Sample sample, timer.TakeSample());
    result.add_samples_ns(sample.device_ns);
    result.add_host_samples_ns(std::round(sample.host_ns));
    if (result.samples_ns(0) < kShortCaseNanoseconds) {
      KG_ASSIGN_OR_RETURN(const std::optional<double> overhead, stopwatch_->TimeLaunchOverhead());
      if (overhead) overheads_ns.push_back(*overhead);
    }
    if (const auto telemetry = stopwatch_->ReadTelemetry()) {
      AddTelemetry(*telemetry, *result.mutable_clocks());
    }
    const int taken = result.samples_ns_size();
    if (taken == repetitions() / 2 || taken == repetitions()) {
      KG_RETURN_IF_ERROR(memory.Read(timer.calls()));
    }
    return sample.device_ns;
  }));
  if (!overheads_ns.empty()) result.set_launch_overhead_ns(perf_gates::ProcessTime(overheads_ns));
  if (const auto tail = perf_gates::TailTime(timer.iteration_times_ns())) result.set_tail_ns(*tail);
  return absl::OkStatus();
}

}  // namespace kernelgate::testing
