#include "kernelgate/tools/profiling/suite_folder.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/io/results_io.h"
#include "kernelgate/testing/timing/results_file.h"

namespace kernelgate::profiler {
namespace {

using testing::Case;

// So that shards can share a folder.
std::string ShardSuffix(const SuiteFlags& flags) {
  return flags.shards == 1 ? "" : absl::StrCat(".", flags.shard, "of", flags.shards);
}

Results PlannedResults(const SuiteOp& op, const Environment& environment) {
  Results results;
  *results.mutable_environment() = environment;
  if (op.whole) results.add_whole_ops(op.name);
  for (const Case& each : op.cases) *results.add_cases() = testing::PlannedResult(each);
  return results;
}

bool SameCard(const Environment& a, const Environment& b) {
  return a.host() == b.host() && a.device().unit_id() == b.device().unit_id();
}

absl::StatusOr<Results> SettleOp(const SuiteOp& op, const std::string& death) {
  KG_ASSIGN_OR_RETURN(Results results, ReadOpResults(op));
  if (results.complete()) return results;
  bool changed = false;
  for (int i = 0; i < results.cases_size(); ++i) {
    CaseResult& result = *results.mutable_cases(i);
    if (result.message() != testing::kEndedDuringCase) continue;
    changed = true;
    if (death.empty()) {
      result = testing::PlannedResult(op.cases[i]);
    } else {
      result.set_message(absl::StrCat(testing::kEndedDuringCase, ": it ", death));
    }
  }
  results.set_complete(CountOf(CaseResult::NOT_RUN, results) == 0);
  if (changed || results.complete()) KG_RETURN_IF_ERROR(perf_gates::WriteResults(op.path, results));
  return results;
}

}  // namespace

absl::StatusOr<std::vector<SuiteOp>> PlanSuite(const SuiteFlags& flags, bool emulated) {
  KG_ASSIGN_OR_RETURN(auto selected, KG_CATCH(Select(testing::RegisteredOps(), flags, emulated)));
  std::vector<SuiteOp> ops;
  for (auto& [op, cases, whole] : selected) {
    ops.push_back({op->name,
                   absl::StrCat(UsersPath(flags.out), "/", op->name, ShardSuffix(flags), ".json"),
                   std::move(cases), whole});
  }
  return ops;
}

std::string RunSettings(const SuiteFlags& flags, const Environment& environment) {
  return absl::StrCat("commit=", environment.commit(), " device=", environment.device().key(),
                      " tier=", flags.tier_name, " verify=", flags.verify, " timing=", flags.timing,
                      " seed=", flags.session().seed, " tag=", flags.tag);
}

absl::Status PrepareFile(const SuiteOp& op, const Environment& environment) {
  if (PathExists(op.path)) {
    KG_ASSIGN_OR_RETURN(const Results results, SettleOp(op, ""));
    // A file has one environment, so an op that another card began starts again.
    if (results.complete() || SameCard(results.environment(), environment)) return absl::OkStatus();
  }
  return perf_gates::WriteResults(op.path, PlannedResults(op, environment));
}

absl::Status PrepareFolder(const SuiteFlags& flags, const Environment& environment,
                           const std::vector<SuiteOp>& ops) {
  const std::string path = absl::StrCat(UsersPath(flags.out), "/.suite", ShardSuffix(flags));
  const std::string settings = RunSettings(flags, environment);
  const bool begun = PathExists(path);
  for (const SuiteOp& op : ops) {
    if (!PathExists(op.path) || (begun && flags.resume)) continue;
    return absl::AlreadyExistsError(absl::StrCat(op.path, " exists; ",
                                                 begun ? "--resume goes on with that run, or " : "",
                                                 "name another folder"));
  }
  if (begun) {
    KG_ASSIGN_OR_RETURN(const std::string earlier, ReadFile(path));
    if (earlier != settings) {
      return absl::FailedPreconditionError(absl::StrCat(
          flags.out, " holds a run with other settings; name another folder\n  there: ", earlier,
          "\n  here:  ", settings));
    }
  }
  KG_RETURN_IF_ERROR(WriteFileAtomically(path, settings));
  for (const SuiteOp& op : ops) KG_RETURN_IF_ERROR(PrepareFile(op, environment));
  return absl::OkStatus();
}

absl::StatusOr<Results> ReadOpResults(const SuiteOp& op) {
  KG_ASSIGN_OR_RETURN(const std::string json, ReadFile(op.path));
  absl::StatusOr<Results> results = perf_gates::ParseResultsJson(json);
  if (results.ok() &&
      std::ranges::equal(results->cases(), op.cases, {}, &CaseResult::id, &Case::id)) {
    return results;
  }
  return absl::FailedPreconditionError(absl::StrCat(
      op.path, ": ",
      results.ok() ? "it lists other cases than this run has" : results.status().message(),
      "; remove it to measure the op again"));
}

absl::StatusOr<std::vector<Results>> Settle(const std::vector<SuiteOp>& ops,
                                            const std::string& death) {
  std::vector<Results> all;
  for (const SuiteOp& op : ops) {
    KG_ASSIGN_OR_RETURN(all.emplace_back(), SettleOp(op, death));
  }
  return all;
}

int CountOf(CaseResult::Status status, const Results& results) {
  return static_cast<int>(std::ranges::count(results.cases(), status, &CaseResult::status));
}

}  // namespace kernelgate::profiler
