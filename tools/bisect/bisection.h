// `git bisect`, run in a bare clone, so that the user's tree, HEAD and own bisection are left
// alone.
#ifndef KERNELGATE_TOOLS_BISECT_BISECTION_H_
#define KERNELGATE_TOOLS_BISECT_BISECTION_H_

#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/tools/project/git.h"

namespace kernelgate::perf_gates {

class Bisection {
 public:
  enum class Mark { kGood, kBad, kSkip };

  // `good` is an ancestor of `bad`, and `folder` is new.
  static absl::StatusOr<Bisection> Start(const Git& git, const std::string& good,
                                         const std::string& bad, const std::string& folder);

  // The commits that may be the first bad one. The one known to be bad comes first.
  const Words& suspects() const { return suspects_; }
  // Whether every other suspect was skipped.
  bool IsOver() const;

  absl::StatusOr<std::string> Next() const;
  absl::Status Record(const std::string& commit, Mark mark);

 private:
  explicit Bisection(const std::string& folder) : clone_(folder) {}
  absl::Status Step(const Words& arguments);

  Git clone_;
  Words suspects_;
  std::set<std::string> skipped_;
};

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_BISECT_BISECTION_H_
