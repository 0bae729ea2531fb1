// Shows on standard error how far a measurement has come.

#ifndef KERNELGATE_PERF_GATES_RUNNER_PROGRESS_H_
#define KERNELGATE_PERF_GATES_RUNNER_PROGRESS_H_

#include <string>

namespace kernelgate::perf_gates {

// A bar on a terminal, which is erased at the end; in a log, a line whenever the activity changes.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void Show(const std::string& activity, double fraction_done);

 private:
  bool terminal_;
  std::string activity_;
};

// "1 case", "3 cases".
std::string Cases(size_t count);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_RUNNER_PROGRESS_H_
