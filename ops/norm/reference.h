// Defines the tensors, references and hard inputs of layer, group and batch normalisation, which
// differ only in their axes.
#ifndef KERNELGATE_OPS_NORM_REFERENCE_H_
#define KERNELGATE_OPS_NORM_REFERENCE_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "kernelgate/ops/reduce/axes.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {

struct Norm {
  DType type;
  Shape shape;
  // There are statistics for each position on `invariant`, and a gamma and beta for each on
  // `weighted`.
  Axes invariant;
  Axes weighted;
  DType weight_type;
  double epsilon;
  int64_t misalign;

  Axes reduced() const { return OtherAxes(shape, invariant); }
  int64_t length() const { return CountOf(Pick(shape, reduced())); }
  DType statistics_type() const { return type == kF64 ? kF64 : kF32; }

  Tensor Input(Problem& q, const char* name) const {
    return q.In(name, type, shape, {.misalign = misalign});
  }
  Tensor Output(Problem& q, const char* name) const {
    return q.Out(name, type, shape, {.misalign = misalign});
  }
  Tensor Weights(Problem& q, const char* name) const {
    return q.In(name, weight_type, Pick(shape, weighted), {.misalign = misalign});
  }

  // Hard inputs shrink by this for very long rows, whose bounds would otherwise be infinite.
  double mildness() const {
    return std::max(1.0, std::sqrt(static_cast<double>(length()) / (1 << 17)));
  }
  // Returns a mean that swamps E[x^2] - E[x]^2, but lets the type still tell values apart.
  double large_mean() const {
    return (type == kF64 ? 1e7 : type == kF32 ? 1000 : type == kF16 ? 256 : 64) / mildness();
  }
};

template <class T = void>
T* DeviceOrNull(const std::optional<Tensor>& tensor) {
  return tensor ? tensor->device<T>() : nullptr;
}

struct RowMoments {
  Bounded mean;
  Bounded squared_deviations;
  Bounded inverse_deviation;
};

// `row` is a position on the invariant axes.
inline RowMoments MomentsOf(const Norm& norm, const Tensor& x, const Index& row) {
  const Slice slice = SliceAt(norm.shape, norm.invariant, row);
  const auto count = static_cast<double>(slice.size());
  const Bounded mean = Sum(slice.size(), [&](int64_t j) { return x(slice[j]); }) / count;
  const Bounded squares = Sum(slice.size(), [&](int64_t j) {
    const Bounded centred = x(slice[j]) - mean;
    return centred * centred;
  });
  return {mean, squares, 1.0 / Sqrt(squares / count + norm.epsilon)};
}

// Random rows look alike all along, which would hide a part left out of their statistics. This
// rises along each row, and ends in a spike.
inline Problem::Values UnevenRows(const Norm& norm) {
  return [shape = norm.shape, reduced = norm.reduced(), length = norm.length(),
          invariant = norm.invariant](const Index& i, double random) {
    int64_t place = 0, row = 0;
    for (const int64_t axis : reduced) place = place * shape[axis] + i[axis];
    for (const int64_t axis : invariant) row += i[axis];
    const double along = static_cast<double>(place) / static_cast<double>(length);
    return (place == length - 1 ? 100 : 4 * along * along) +
           random * static_cast<double>(1 + row % 3);
  };
}

// Holds the optional outputs of a forward op.
struct SavedStatistics {
  std::optional<Tensor> mean;
  std::optional<Tensor> inverse_deviation;
};

inline SavedStatistics ExpectForward(Problem& q, const Norm& norm, const Tensor& x,
                                     const Tensor& gamma, const Tensor& beta, const Tensor& y,
                                     bool save) {
  q.ComputeType(norm.statistics_type());
  q.ExpectSlices(y, norm.reduced(), [=](const Slice& row) {
    return [=, of = MomentsOf(norm, x, Pick(row[0], norm.invariant))](const Index& i) {
      const Index weight = Pick(i, norm.weighted);
      return (x(i) - of.mean) * of.inverse_deviation * gamma(weight) + beta(weight);
    };
  });
  const double large = norm.large_mean(), small = 0.3 / norm.mildness();
  q.Stress("large mean", x, [=](const Index&, double random) { return large + random; });
  q.Stress("constant rows", x, [=](const Index& i, double) {
    int64_t row = 0;
    for (const int64_t axis : norm.invariant) row += i[axis];
    return small * static_cast<double>(row % 7 - 2);
  });
  q.Stress("uneven rows", x, UnevenRows(norm));
  // NaNs are rare enough that some rows have none, and those rows must stay right.
  q.Stress("NaN", x,
           [rare = 1 - 2 / static_cast<double>(norm.length() + 1)](const Index&, double r) {
             return r > rare ? std::nan("") : r;
           });
  if (!save) {
    // The saved mean of a row that holds an infinity may be that infinity or NaN.
    q.SpecialValues({x});
    return {};
  }

  const Shape rows = Pick(norm.shape, norm.invariant);
  const Tensor mean = q.Out("mean", norm.statistics_type(), rows);
  const Tensor inverse_deviation = q.Out("inverse_deviation", norm.statistics_type(), rows);
  q.Expect(mean, [=](const Index& i) { return MomentsOf(norm, x, i).mean; });
  q.Expect(inverse_deviation,
           [=](const Index& i) { return MomentsOf(norm, x, i).inverse_deviation; });
  return {mean, inverse_deviation};
}

// Holds the tensors that every backward op reads.
struct GradientInputs {
  Norm norm;
  Tensor dy;
  Tensor x;
  Tensor mean;
  Tensor inverse_deviation;

  Bounded Normalized(const Index& i) const {
    const Index row = Pick(i, norm.invariant);
    return (x(i) - mean(row)) * inverse_deviation(row);
  }
};

inline GradientInputs DeclareGradientInputs(Problem& q, const Norm& norm) {
  q.ComputeType(norm.statistics_type());
  const Shape rows = Pick(norm.shape, norm.invariant);
  const GradientInputs in = {
      norm, norm.Input(q, "dy"), norm.Input(q, "x"),
      q.In("mean", norm.statistics_type(), rows, {.range = {{-0.5, 0.5}}}),
      q.In("inverse_deviation", norm.statistics_type(), rows, {.range = {{0.5, 2}}})};
  // The formulas hold for any statistics, and the host would take long to find those of a large x.
  if (CountOf(norm.shape) <= 1 << 18 && norm.length() > 0) {
    const Tensor x = in.x;
    q.Generate(in.mean, [=](const Index& i, double) { return MomentsOf(norm, x, i).mean.value; });
    q.Generate(in.inverse_deviation, [=](const Index& i, double) {
      return MomentsOf(norm, x, i).inverse_deviation.value;
    });
    q.Stress("large mean", x,
             [large = norm.large_mean()](const Index&, double random) { return large + random; });
  }
  return in;
}

inline void ExpectDataGradient(Problem& q, const GradientInputs& in, const Tensor& gamma,
                               const Tensor& dx) {
  const auto g = [=](const Index& i) { return in.dy(i) * gamma(Pick(i, in.norm.weighted)); };
  q.ExpectSlices(dx, in.norm.reduced(), [=](const Slice& row) {
    const auto count = static_cast<double>(row.size());
    const Bounded mean_g = Sum(row.size(), [&](int64_t j) { return g(row[j]); }) / count;
    const Bounded mean_gx = Sum(row.size(),
                                [&](int64_t j) {
                                  const Index i = row[j];
                                  return g(i) * in.Normalized(i);
                                }) /
                            count;
    const Bounded r = in.inverse_deviation(Pick(row[0], in.norm.invariant));
    return [=](const Index& i) { return r * (g(i) - mean_g - in.Normalized(i) * mean_gx); };
  });
  // With random signs, both means are too small to show in 16 bits.
  q.Stress("uneven rows", in.dy, UnevenRows(in.norm));
  q.Stress("uneven rows", in.x, UnevenRows(in.norm));
  q.Stress("uneven rows", gamma, [](const Index&, double random) { return 1.5 + random; });
}

// Declares dgamma and dbeta.
inline std::pair<Tensor, Tensor> ExpectWeightGradients(Problem& q, const GradientInputs& in) {
  const Norm& norm = in.norm;
  const Tensor dgamma = q.Out("dgamma", norm.weight_type, Pick(norm.shape, norm.weighted));
  const Tensor dbeta = q.Out("dbeta", norm.weight_type, dgamma.shape());
  q.Expect(dgamma, [=](const Index& weight) {
    const Slice uses = SliceAt(norm.shape, norm.weighted, weight);
    return Sum(uses.size(), [&](int64_t j) {
      const Index i = uses[j];
      return in.dy(i) * in.Normalized(i);
    });
  });
  q.Expect(dbeta, [=](const Index& weight) {
    const Slice uses = SliceAt(norm.shape, norm.weighted, weight);
    return Sum(uses.size(), [&](int64_t j) { return in.dy(uses[j]); });
  });
  return {dgamma, dbeta};
}

}  // namespace kernelgate

#endif  // KERNELGATE_OPS_NORM_REFERENCE_H_
