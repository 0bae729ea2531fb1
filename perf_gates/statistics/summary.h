// From repetitions to one value per process, and from processes to a centre and a spread.

#ifndef KERNELGATE_PERF_GATES_STATISTICS_SUMMARY_H_
#define KERNELGATE_PERF_GATES_STATISTICS_SUMMARY_H_

#include <optional>
#include <vector>

namespace kernelgate::perf_gates {

// Every function here needs at least one value.
double Mean(const std::vector<double>& values);
double Quantile(std::vector<double> values, double fraction);
inline double Median(const std::vector<double>& values) { return Quantile(values, 0.5); }
std::vector<double> Logarithms(std::vector<double> values);

// The one observation that a process yields: the mean of its fastest two thirds of repetitions.
// Interference only adds time, and a mean does not jump between two speeds as a quantile does.
double ProcessTime(std::vector<double> repetitions);
// The mean of the slowest third, which ProcessTime leaves out. Needs three repetitions.
std::optional<double> TailTime(std::vector<double> repetitions);
// A robust standard deviation of a process's repetitions, over their median.
double RepetitionSpread(const std::vector<double>& repetitions);

struct Summary {
  double center = 0;
  // Scaled so that the variance of `center` is variance / count.
  double variance = 0;
  int count = 0;
  int dof = 0;  // of `variance`
};

// How many of `count` values to leave out at each end.
inline int TrimOf(int count) { return count / 5; }

// The mean without the `trim` lowest and highest values, with Yuen's variance.
Summary Summarize(std::vector<double> values, int trim);

struct Modes {
  double fast = 0;
  double slow = 0;
  double boundary = 0;  // values above it are slow
  double scatter = 0;   // standard deviation within a mode
};

// Finds two tight groups more than `least_gap` apart, each with a fifth of the values or more.
std::optional<Modes> FindModes(std::vector<double> values, double least_gap);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_STATISTICS_SUMMARY_H_
