// The few distribution functions that the gate needs, so that one file compiles Boost.Math.

#ifndef KERNELGATE_PERF_GATES_STATISTICS_DISTRIBUTIONS_H_
#define KERNELGATE_PERF_GATES_STATISTICS_DISTRIBUTIONS_H_

namespace kernelgate::perf_gates {

// P(T > t), and its inverse, for Student's t.
double StudentTail(double t, double dof);
double StudentCritical(double tail, double dof);

// P(F > ratio) for Fisher's F.
double FisherTail(double ratio, double numerator_dof, double denominator_dof);

// The mean and variance of log(X / dof), where X is chi-squared.
double LogChiSquaredMean(double dof);
double LogChiSquaredVariance(double dof);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_STATISTICS_DISTRIBUTIONS_H_
