#include "kernelgate/perf_gates/readers/kernel_trace.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernelgate/common/cpp_names.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/text.h"
#include "kernelgate/perf_gates/io/results_io.h"
#include "kernelgate/perf_gates/readers/results_builder.h"

namespace kernelgate::perf_gates {
namespace {

using Extents = std::array<uint64_t, 3>;
using LaunchList = std::vector<const KernelLaunch*>;

// One of PyTorch's kernels can have a name of 4,000 characters, which no table could show.
constexpr size_t kLongestKernelName = 2000;
constexpr size_t kLongestNameInId = 100;
// One kernel at one shape may do different work in each layer of a model. So a sample is the mean
// of a run of launches, and the slow samples that a gate sets apart are those of the warm-up.
constexpr size_t kMinLaunchesPerSample = 10;
constexpr size_t kMaxSamplesPerKernel = 10;

// Leaves out the last extents where they are 1.
std::string ExtentsText(const Extents& extents) {
  const int count = extents[2] > 1 ? 3 : extents[1] > 1 ? 2 : 1;
  return extents[0] == 0 ? "" : absl::StrJoin(extents.begin(), extents.begin() + count, "x");
}

// A name that is shortened ends in a hash of the whole, so that it stays apart from its like.
std::string NameInId(const std::string& name) {
  if (name.size() <= kLongestNameInId) return ValidUtf8(name);
  uint32_t hash = 2166136261;  // FNV-1a, as a stored id must be the same in every build
  for (const unsigned char c : name) hash = (hash ^ c) * 16777619;
  return absl::StrCat(ValidUtf8(BriefName(name, kLongestNameInId)), "~",
                      absl::Hex(hash, absl::kZeroPad8));
}

CaseResult& AddTraceCase(const std::string& op, const std::string& suffix, TracePart part,
                         Results& results) {
  CaseResult& result = *results.add_cases();
  result.set_id(op + suffix);
  result.set_op(op);
  result.set_status(CaseResult::OK);
  result.set_trace_part(part);
  return result;
}

void AddLaunchCounts(const Counts& more, Counts& total) {
  const auto& reflection = *Counts::GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(more, &fields);
  for (const auto* field : fields) {
    reflection.SetUInt64(&total, field,
                         reflection.GetUInt64(total, field) + reflection.GetUInt64(more, field));
  }
}

// Each of `samples` runs of the launches gives its mean time, or its sum.
void RecordWork(const LaunchList& launches, size_t samples, bool per_launch, CaseResult& result) {
  for (size_t sample = 0; sample < samples; ++sample) {
    const size_t begin = sample * launches.size() / samples;
    const size_t end = (sample + 1) * launches.size() / samples;
    double sum = 0;
    for (size_t i = begin; i < end; ++i) {
      const KernelLaunch& launch = *launches[i];
      if (launch.counts) AddLaunchCounts(*launch.counts, *result.mutable_counts());
      if (!(launch.nanoseconds >= 0)) {
        return FailCase(result, CaseResult::ERROR, "a launch ends before it starts");
      }
      sum += launch.nanoseconds;
    }
    if (result.has_counts()) continue;
    const double time = per_launch ? sum / static_cast<double>(end - begin) : sum;
    if (auto why = ImpossibleTime(time)) return FailCase(result, CaseResult::ERROR, *why);
    result.add_samples_ns(time);
  }
}

Launches::Kernel DescribeLaunches(const LaunchList& launches) {
  const KernelLaunch& first = *launches[0];
  Launches::Kernel kernel;
  kernel.set_name(ValidUtf8(Shorten(first.name, kLongestKernelName)));
  kernel.set_launches(static_cast<uint32_t>(launches.size()));
  kernel.set_blocks(launches.size() * first.grid[0] * first.grid[1] * first.grid[2]);
  kernel.set_grid(ExtentsText(first.grid));
  kernel.set_block(ExtentsText(first.block));
  for (const KernelLaunch* launch : launches) {
    kernel.set_registers(std::max(kernel.registers(), launch->registers));
    kernel.set_shared_bytes(std::max(kernel.shared_bytes(), launch->shared_bytes));
    kernel.set_scratch_bytes(std::max(kernel.scratch_bytes(), launch->scratch_bytes));
  }
  return kernel;
}

}  // namespace

absl::StatusOr<Results> ResultsOfLaunches(const std::vector<KernelLaunch>& launches,
                                          const std::string& op) {
  if (launches.empty()) return absl::FailedPreconditionError("the program launched no kernel");
  LaunchList all;
  std::map<std::tuple<std::string_view, Extents, Extents>, LaunchList> kernels;
  for (const KernelLaunch& launch : launches) {
    all.push_back(&launch);
    kernels[{launch.name, launch.grid, launch.block}].push_back(&launch);
  }

  Results results;
  results.set_kernelgate_results_version(kResultsVersion);
  results.set_complete(true);
  results.add_whole_ops(op);
  RecordWork(all, 1, /*per_launch=*/false, AddTraceCase(op, "", TRACED_TOTAL, results));
  if (!launches[0].counts) {
    CaseResult& count = AddTraceCase(op, "/launches", TRACED_LAUNCHES, results);
    count.mutable_counts()->set_launches(launches.size());
  }
  for (const auto& [key, own] : kernels) {
    Launches::Kernel kernel = DescribeLaunches(own);
    const std::string shape =
        kernel.grid().empty() ? "" : absl::StrCat("/grid", kernel.grid(), "_block", kernel.block());
    CaseResult& result =
        AddTraceCase(op, absl::StrCat("/", NameInId(own[0]->name), shape), TRACED_KERNEL, results);
    KG_RETURN_IF_ERROR(CheckCaseLimits(results.cases_size(), result.id()));
    *result.mutable_launches()->add_kernels() = std::move(kernel);
    RecordWork(own, std::clamp<size_t>(own.size() / kMinLaunchesPerSample, 1, kMaxSamplesPerKernel),
               /*per_launch=*/true, result);
  }
  return results;
}

void RenameTrace(const std::string& op, Results& results) {
  for (CaseResult& result : *results.mutable_cases()) {
    if (result.trace_part() == NOT_TRACED || !result.id().starts_with(result.op())) continue;
    result.set_id(op + result.id().substr(result.op().size()));
    result.set_op(op);
    results.clear_whole_ops();
    results.add_whole_ops(op);
  }
}

}  // namespace kernelgate::perf_gates
