#if defined(KERNELGATE_CUDA)

#include <dlfcn.h>

#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/gemm/forms.h"
#include "kernelgate/kernels/gemm/hopper/maps.h"

namespace kernelgate::kernels::gemm::hopper {
namespace {

constexpr int kRowBytes = 128;

// Not linked, so that a program starts on a host with no driver.
template <class Function>
Function* FromDriver(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  return driver == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(driver, name));
}

CUtensorMapDataType RawType(DType type) {
  return SizeOf(type) == 1 ? CU_TENSOR_MAP_DATA_TYPE_UINT8 : CU_TENSOR_MAP_DATA_TYPE_UINT16;
}

// An axis with a stride of 0 has one position, and is always read at 0.
struct Axis {
  int64_t extent;
  int64_t stride;

  cuuint64_t Extent() const { return stride == 0 ? 1 : extent; }
  cuuint64_t Bytes(DType type) const { return Extent() == 1 ? kRowBytes : stride * SizeOf(type); }
};

bool DescribeMatrix(CUtensorMap& map, DType type, const void* data, int64_t columns, Axis rows,
                    Axis batches, int box_rows) {
  static auto* const encode =
      FromDriver<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
  const cuuint64_t extents[] = {static_cast<cuuint64_t>(columns), rows.Extent(), batches.Extent()};
  const cuuint64_t strides[] = {rows.Bytes(type), batches.Bytes(type)};
  const cuuint32_t box[] = {static_cast<cuuint32_t>(kRowBytes / SizeOf(type)),
                            static_cast<cuuint32_t>(box_rows), 1};
  const cuuint32_t steps[] = {1, 1, 1};
  return encode != nullptr && encode(&map, RawType(type), 3, const_cast<void*>(data), extents,
                                     strides, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                                     CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_256B,
                                     CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS;
}

// The batches lie side by side among the channels.
bool DescribeWindow(CUtensorMap& map, const Problem& problem, Side side, int box_rows) {
  static auto* const encode =
      FromDriver<decltype(cuTensorMapEncodeIm2col)>("cuTensorMapEncodeIm2col");
  const GemmOperand& operand = problem.operand(side);
  const Window& window = problem.window(side);
  constexpr int kRank = kWindowAxes + 2;
  cuuint64_t extents[kRank] = {static_cast<cuuint64_t>(problem.batches * window.channels())};
  cuuint64_t strides[kRank - 1];
  cuuint32_t steps[kRank] = {1, 1, 1, 1, 1};
  int lower[kWindowAxes];
  int upper[kWindowAxes];
  int64_t images = RowsOf(problem, side);
  for (int i = 0; i < kWindowAxes; ++i) {
    const int axis = kWindowAxes - 1 - i;
    extents[1 + i] = window.extents[axis];
    strides[i] = Axis{window.extents[axis], window.axis_strides[axis]}.Bytes(operand.type);
    steps[1 + i] = window.step[axis];
    lower[i] = static_cast<int>(CornersOf(window, axis).lower);
    upper[i] = static_cast<int>(CornersOf(window, axis).upper);
    images /= window.rows.sizes[axis].value();
  }
  extents[kRank - 1] = images;
  strides[kRank - 2] = Axis{images, window.image_stride}.Bytes(operand.type);
  return encode != nullptr &&
         encode(&map, RawType(operand.type), kRank, const_cast<void*>(operand.data), extents,
                strides, lower, upper, kRowBytes / SizeOf(operand.type), box_rows, steps,
                CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS;
}

bool DescribeOperand(CUtensorMap& map, const Plan& plan, const Problem& problem, Side side) {
  const GemmOperand& operand = problem.operand(side);
  const bool shared = plan.pairing == (side == Side::kA ? Pairing::kShareA : Pairing::kShareB);
  const int size = side == Side::kA ? plan.tile.m : plan.tile.n;
  const int box_rows = (operand.along_k ? size : plan.schedule.depth) / (shared ? 2 : 1);
  if (problem.window(side).used) return DescribeWindow(map, problem, side, box_rows);
  if (operand.packing == GemmPacking::kPanels) {
    return DescribeMatrix(
        map, operand.type, operand.data, kGemmPanelBytes, {problem.extent(side), kGemmPanelBytes},
        {CeilDiv(problem.k, kGemmPanelBytes), operand.leading_dimension}, box_rows);
  }
  return DescribeMatrix(map, operand.type, operand.data, ColumnsOf(problem, side),
                        {RowsOf(problem, side), operand.leading_dimension},
                        {problem.batches, operand.batch_stride}, box_rows);
}

template <class Tensor>
bool DescribeResult(CUtensorMap& map, const Problem& problem, const Tensor& tensor, int box_rows) {
  return DescribeMatrix(map, tensor.type, tensor.data, problem.n, {problem.m, tensor.row_stride},
                        {problem.batches, tensor.batch_stride}, box_rows);
}

}  // namespace

LaunchStatus Describe(const Plan& plan, const Problem& problem, Maps& maps) {
  if (plan.through_registers) return LaunchStatus::Ok();
  bool good = DescribeOperand(maps.a, plan, problem, Side::kA) &&
              DescribeOperand(maps.b, plan, problem, Side::kB);
  if (SuitsFragmentEpilogue(problem, /*tensor_maps=*/true)) {
    good = good && DescribeResult(maps.c, problem, problem.c, kWaveRows);
    for (int i = 0; i < kGemmStages; ++i) {
      const GemmStage& stage = problem.stages[i];
      good = good && (!HasBoxedOperand(stage) ||
                      DescribeResult(maps.stages[i], problem, stage.operand,
                                     stage.operand.row_stride == 0 ? 1 : plan.tile.m));
    }
  }
  return good ? LaunchStatus::Ok()
              : LaunchStatus{LaunchStatus::kRuntimeError, "gemm: the driver refused a tensor map"};
}

}  // namespace kernelgate::kernels::gemm::hopper

#endif
