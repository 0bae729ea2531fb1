#include "kernelgate/tools/bisect/bisection.h"

#include <algorithm>

#include "absl/strings/str_split.h"
#include "kernelgate/common/status_macros.h"

namespace kernelgate::perf_gates {
namespace {

// Or an inherited GIT_DIR would point git at the user's repository.
constexpr char kThisRepository[] = "--git-dir=.";

}  // namespace

absl::StatusOr<Bisection> Bisection::Start(const Git& git, const std::string& good,
                                           const std::string& bad, const std::string& folder) {
  KG_ASSIGN_OR_RETURN(const std::string repository, git.Run({"rev-parse", "--absolute-git-dir"}));
  KG_RETURN_IF_ERROR(
      git.Run({"clone", "--quiet", "--bare", "--shared", repository, folder}).status());
  Bisection bisection(folder);
  // The clone of a shallow repository shares no objects, and may lack commits that are on no
  // branch.
  KG_RETURN_IF_ERROR(
      bisection.clone_
          .Run({kThisRepository, "fetch", "--quiet", "--update-shallow", repository, bad})
          .status());
  KG_RETURN_IF_ERROR(
      bisection.clone_.Run({kThisRepository, "update-ref", "--no-deref", "HEAD", bad}).status());
  KG_RETURN_IF_ERROR(bisection.Step({"start", "--no-checkout", bad, good}));
  return bisection;
}

bool Bisection::IsOver() const {
  return std::all_of(suspects_.begin() + 1, suspects_.end(),
                     [&](const std::string& commit) { return skipped_.contains(commit); });
}

absl::StatusOr<std::string> Bisection::Next() const {
  return clone_.Run({kThisRepository, "rev-parse", "--verify", "BISECT_HEAD"});
}

absl::Status Bisection::Record(const std::string& commit, Mark mark) {
  if (mark == Mark::kSkip) skipped_.insert(commit);
  return Step({mark == Mark::kGood ? "good" : mark == Mark::kBad ? "bad" : "skip", commit});
}

// The state is read from git's references, as its messages differ by version and language.
absl::Status Bisection::Step(const Words& arguments) {
  const absl::Status stepped =
      clone_.Run(Concatenate({{kThisRepository, "bisect"}, arguments})).status();
  const absl::StatusOr<std::string> left =
      clone_.Run({kThisRepository, "rev-list", "--topo-order", "refs/bisect/bad", "--not",
                  "--glob=refs/bisect/good-*"});
  if (!left.ok()) return stepped.ok() ? left.status() : stepped;
  suspects_ = absl::StrSplit(*left, '\n');
  // git calls it a failure when only skipped commits are left.
  return IsOver() ? absl::OkStatus() : stepped;
}

}  // namespace kernelgate::perf_gates
