#include "kernelgate/perf_gates/statistics/distributions.h"

#include <cmath>

#include "boost/math/distributions/fisher_f.hpp"
#include "boost/math/distributions/students_t.hpp"
#include "boost/math/special_functions/digamma.hpp"
#include "boost/math/special_functions/trigamma.hpp"

namespace kernelgate::perf_gates {
namespace {

namespace math = boost::math;

// Long double is several times slower, and buys nothing here.
using InDouble = math::policies::policy<math::policies::promote_double<false>>;
using Student = math::students_t_distribution<double, InDouble>;
using Fisher = math::fisher_f_distribution<double, InDouble>;

}  // namespace

double StudentTail(double t, double dof) { return cdf(complement(Student(dof), t)); }

double StudentCritical(double tail, double dof) { return quantile(complement(Student(dof), tail)); }

double FisherTail(double ratio, double numerator_dof, double denominator_dof) {
  return cdf(complement(Fisher(numerator_dof, denominator_dof), ratio));
}

double LogChiSquaredMean(double dof) {
  return math::digamma(dof / 2, InDouble()) - std::log(dof / 2);
}

double LogChiSquaredVariance(double dof) { return math::trigamma(dof / 2, InDouble()); }

}  // namespace kernelgate::perf_gates
