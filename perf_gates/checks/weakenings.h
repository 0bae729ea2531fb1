// The ways in which one case checks less than another.

#ifndef KERNELGATE_PERF_GATES_CHECKS_WEAKENINGS_H_
#define KERNELGATE_PERF_GATES_CHECKS_WEAKENINGS_H_

#include <string>
#include <vector>

#include "kernelgate/perf_gates/proto/checks.pb.h"

namespace kernelgate::perf_gates {

struct Weakening {
  // The same words for every case that is weaker in this way.
  std::string what;
  // This case's figures; may be empty.
  std::string detail = "";
};

// Considers only what matters to `use`: a timed case, for one, has no stress pass to lose.
std::vector<Weakening> FindWeakenings(const CaseChecks& base, const CaseChecks& head,
                                      CaseChecks::Use use);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_CHECKS_WEAKENINGS_H_
