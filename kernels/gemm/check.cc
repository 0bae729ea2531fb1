#include "kernelgate/kernels/gemm/check.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <tuple>
#include <utility>

namespace kernelgate::kernels::gemm {
namespace {

constexpr int64_t kMaxExtent = (int64_t{1} << 30) - 1;

LaunchStatus Invalid(const char* why) { return LaunchStatus::InvalidArgument(why); }
LaunchStatus Unsupported(const char* why) { return LaunchStatus::Unsupported(why); }

bool IsAmong(DType type, std::initializer_list<DType> types) {
  return std::find(types.begin(), types.end(), type) != types.end();
}

template <class Tensor>
bool Fits(const GemmProblem& problem, const Tensor& tensor) {
  return ProductFits(problem.m, tensor.row_stride) &&
         ProductFits(problem.n, tensor.column_stride) &&
         ProductFits(problem.batches, tensor.batch_stride);
}

// Returns whether each axis of C steps over all the axes with smaller strides.
bool ResultsAreApart(const GemmProblem& problem) {
  std::array<std::pair<int64_t, int64_t>, 3> axes = {{{problem.c.column_stride, problem.n},
                                                      {problem.c.row_stride, problem.m},
                                                      {problem.c.batch_stride, problem.batches}}};
  std::sort(axes.begin(), axes.end());
  int64_t span = 1;
  for (const auto& [stride, extent] : axes) {
    if (extent > 1 && stride < span) return false;
    span += stride * (extent - 1);
  }
  return true;
}

LaunchStatus CheckSizes(const Problem& problem) {
  const auto [least, most] = std::minmax({problem.m, problem.n, problem.k, problem.batches});
  if (least < 0) return Invalid("gemm: m, n, k and batches must not be negative");
  bool fits = ProductFits(problem.m, problem.n) &&
              ProductFits(problem.m * problem.n, problem.batches) && Fits(problem, problem.c);
  for (const Side side : {Side::kA, Side::kB}) {
    const GemmOperand& operand = problem.operand(side);
    const int64_t extent = side == Side::kA ? problem.m : problem.n;
    fits = fits && ProductFits(operand.k_major ? extent : problem.k, operand.leading_dimension) &&
           ProductFits(problem.batches, operand.batch_stride);
  }
  for (const GemmEpilogueOp& op : problem.epilogue) fits = fits && Fits(problem, op.operand);
  if (!fits)
    return Invalid("gemm: a stride is negative, or a matrix spans more than 2^48 elements");
  if (most > kMaxExtent) return Unsupported("gemm: m, n, k and batches must be below 2^30");
  if (!IsEmpty(problem) && !problem.c_pixels.used && !ResultsAreApart(problem)) {
    return Invalid("gemm: the strides of C make its rows, columns or batches overlap");
  }
  return LaunchStatus::Ok();
}

LaunchStatus CheckTypes(const GemmProblem& problem) {
  const DType a = problem.a.type;
  const DType b = problem.b.type;
  const auto widens = [](DType narrow, DType wide) {
    return IsAmong(narrow, {kI8, kF8, kBF8}) && IsAmong(wide, {kF16, kBF16});
  };
  if (!(a == b && IsAmong(a, {kF64, kF32, kF16, kBF16, kI8})) && !(IsFloat8(a) && IsFloat8(b)) &&
      !widens(a, b) && !widens(b, a)) {
    return Unsupported(
        "gemm: A and B must be of one type, or 8-bit floats, or f16 or bf16 and an 8-bit type");
  }
  if (IsFnuz(a) != IsFnuz(b)) return Unsupported("gemm: if A or B is FNUZ, both must be");
  if (problem.round_to_f8 && (a != kF16 || b != kF16)) {
    return Unsupported("gemm: only two f16 operands can be rounded to f8");
  }
  const bool wide = a == kF64;
  if (wide ? problem.c.type != kF64
           : !IsAmong(problem.c.type, {kF32, kF16, kBF16, kF8, kI8, kI32})) {
    return Unsupported("gemm: C must be f32, f16, bf16, f8, i8 or i32; or f64, if A and B are");
  }
  for (const GemmEpilogueOp& op : problem.epilogue) {
    if (op.combine != GemmCombine::kNone &&
        (wide ? op.operand.type != kF64 : !IsAmong(op.operand.type, {kF32, kF16, kBF16, kI8}))) {
      return Unsupported(
          "gemm: an epilogue operand must be f32, f16, bf16 or i8; or f64, if A and B are");
    }
    if (wide && (op.activation > GemmActivation::kRelu || problem.row_sums.wanted)) {
      return Unsupported("gemm: f64 has no row sums, and no activation but ReLU");
    }
  }
  return LaunchStatus::Ok();
}

LaunchStatus CheckPackingAndScales(const GemmOperand& operand, const GemmOperand& other,
                                   int64_t extent) {
  const GemmScales& scales = operand.scales;
  if (operand.packing == GemmPacking::kInt4 &&
      (operand.type != kI8 || SizeOf(other.type) != 2 || !operand.k_major ||
       (operand.leading_dimension | operand.batch_stride) % 2 != 0)) {
    return Invalid(
        "gemm: int4 is stored as i8, goes with f16 or bf16, is K-major and has even strides");
  }
  if (operand.packing == GemmPacking::kPanels &&
      (SizeOf(operand.type) != 1 || !operand.k_major ||
       operand.leading_dimension < extent * kGemmPanelBytes)) {
    return Invalid("gemm: panels have an 8-bit type, are K-major and must not overlap");
  }
  if (scales.block_mn == 0) return LaunchStatus::Ok();
  const bool for_int4 = operand.packing == GemmPacking::kInt4 && scales.block_mn == 1 &&
                        scales.block_k > 0 && scales.block_k % 8 == 0;
  const bool for_float8 = IsFloat8(operand.type) && IsFloat8(other.type) && scales.block_mn > 0 &&
                          other.scales.block_mn > 0 && scales.block_k == kFloat8ScaleK;
  if ((!for_int4 && !for_float8) || std::max(scales.block_mn, scales.block_k) > kMaxExtent) {
    return Unsupported(
        "gemm: scales are for int4, in blocks of 1 by a multiple of 8, or for both of two 8-bit "
        "floats, in blocks 128 deep");
  }
  if (std::min({scales.mn_stride, scales.k_stride, scales.batch_stride}) < 0 ||
      std::max({scales.mn_stride, scales.k_stride, scales.batch_stride}) > INT32_MAX) {
    return Invalid("gemm: a stride of the scales is negative or too large");
  }
  return LaunchStatus::Ok();
}

// A kernel reads these properties from the first group alone, so all groups must agree on them.
auto CommonProperties(const GemmProblem& problem) {
  const auto of_operand = [](const GemmOperand& operand) {
    return std::tuple(operand.type, operand.k_major, operand.packing, operand.scales.block_mn);
  };
  const auto of_op = [](const GemmEpilogueOp& op) {
    return std::tuple(op.combine, op.operand.type, op.factor, op.activation);
  };
  return std::tuple(of_operand(problem.a), of_operand(problem.b), problem.round_to_f8,
                    problem.alpha, of_op(problem.epilogue[0]), of_op(problem.epilogue[1]),
                    problem.c.type);
}

}  // namespace

LaunchStatus Check(std::span<const Problem> groups) {
  for (const Problem& problem : groups) {
    if (const LaunchStatus sizes = CheckSizes(problem); !sizes.ok()) return sizes;
    for (const LaunchStatus status :
         {CheckTypes(problem), CheckPackingAndScales(problem.a, problem.b, problem.m),
          CheckPackingAndScales(problem.b, problem.a, problem.n)}) {
      if (!status.ok()) return status;
    }
    if (IsFloat8(problem.b.type) && problem.b.scales.block_mn % 128 != 0) {
      return Unsupported("gemm: the blocks of B's scales must be a multiple of 128 wide");
    }
    if (problem.row_sums.wanted && (groups.size() > 1 || problem.n == 0)) {
      return Unsupported("gemm: row sums need one group, with at least one column");
    }
    if (&problem != groups.data() &&
        CommonProperties(problem) != CommonProperties(groups.front())) {
      return Invalid("gemm: groups must have the same types, layouts and epilogue");
    }
  }
  return LaunchStatus::Ok();
}

LaunchStatus CheckPointers(const Problem& problem) {
  bool good = AreElementPointers({problem.c.data}, SizeOf(problem.c.type));
  for (const Side side : {Side::kA, Side::kB}) {
    if (problem.k == 0) break;
    const GemmOperand& operand = problem.operand(side);
    good = good && AreElementPointers({operand.data}, SizeOf(operand.type)) &&
           (operand.scales.block_mn == 0 ||
            AreElementPointers({operand.scales.data}, IsFloat8(operand.type) ? 4 : 2));
  }
  for (const GemmEpilogueOp& op : problem.epilogue) {
    good = good && (op.combine == GemmCombine::kNone ||
                    AreElementPointers({op.operand.data}, SizeOf(op.operand.type)));
  }
  const GemmRowSums& sums = problem.row_sums;
  good = good &&
         (!sums.wanted || AreElementPointers({sums.of_values, sums.of_squares}, sizeof(float)));
  return good ? LaunchStatus::Ok()
              : Invalid("gemm: a pointer is null, or not aligned to its elements");
}

}  // namespace kernelgate::kernels::gemm
