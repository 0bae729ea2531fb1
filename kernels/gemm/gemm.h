// Matrix multiplication, on matrix instructions for every type that the device has one for.

#ifndef KERNELGATE_KERNELS_GEMM_GEMM_H_
#define KERNELGATE_KERNELS_GEMM_GEMM_H_

#include <cstdint>

#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

// Whether A and B are row- or column-major. In memory:
//   kRR: A[m][k], B[k][n]     kCR: A[k][m], B[k][n]
//   kRC: A[m][k], B[n][k]     kCC: A[k][m], B[n][k]
enum class GemmLayout { kRR, kRC, kCR, kCC };

// The tile of C that one block computes. kAuto chooses by the size of the problem and the device.
// f32 without a matrix instruction has only the small one.
enum class GemmTile { kAuto, kSmall, kLarge };

// C[m][n] = A * B. Floats accumulate in f32, never TF32. i8 accumulates in int32, of which C keeps
// the low 8 bits.
struct GemmArgs {
  // Of A, B and C: f32, f16, bf16 or i8.
  DType type = kF16;
  GemmLayout layout = GemmLayout::kRR;
  // With k = 0, C is zero.
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  // Leading dimensions are in elements. Any will do, and any pointer aligned to its element, but
  // rows that start on multiples of 16 bytes are faster. The rows of A and B may overlap.
  const void* a = nullptr;
  int64_t lda = 0;
  const void* b = nullptr;
  int64_t ldb = 0;
  void* c = nullptr;
  int64_t ldc = 0;
  GemmTile tile = GemmTile::kAuto;
};

LaunchStatus Gemm(const GemmArgs& args, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_GEMM_GEMM_H_
