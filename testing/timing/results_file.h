// Keeps a result file whole and current, so that a crash or a hang loses nothing and names its
// case.
#ifndef KERNELGATE_TESTING_TIMING_RESULTS_FILE_H_
#define KERNELGATE_TESTING_TIMING_RESULTS_FILE_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "kernelgate/perf_gates/proto/results.pb.h"

namespace kernelgate::testing {

// While a case runs, the file lists it as an ERROR with this message, which a crash leaves there.
inline constexpr char kEndedDuringCase[] = "the process ended during this case";

class ResultsFile {
 public:
  // `results` lists every case, and those to come as NOT_RUN. A long file can be written at every
  // `stride`th case only; a crash then loses that many.
  ResultsFile(std::string path, Results results, int stride = 1);

  const Results& results() const { return results_; }

  void Begin(int number);
  // These two record the outcome of the case that was last given to Begin.
  void End(const CaseResult& result);
  void Fail(const std::string& message);

  // Both return the first error of any write so far.
  absl::Status Write();
  absl::Status Complete();

 private:
  std::string path_;
  Results results_;
  // Each case's JSON is kept, since converting them all at every write would take longer than
  // measuring one.
  std::vector<std::string> texts_;
  int stride_;
  int begun_ = 0;
  int current_ = 0;
  absl::Status status_;
};

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_TIMING_RESULTS_FILE_H_
