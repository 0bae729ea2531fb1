// This is the MMA atom of gfx11 in wave32 mode. It takes f16, bf16 and i8.

#ifndef KERNELGATE_RUNTIME_KERNEL_WMMA_H_
#define KERNELGATE_RUNTIME_KERNEL_WMMA_H_

#include <cstdint>
#include <type_traits>

#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/matrix.h"
#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::device {

// Lanes l and l + 16 both hold all 16 values of row l.
template <class T>
struct WmmaAtom {
  using Element = T;
  using Accumulator = AccumulatorOf<T>;
  static constexpr int kLanes = 32;
  static constexpr int kDepthBytes = 16 * sizeof(T);
  static constexpr int kResults = 8;
  static constexpr bool kCompiled = kArchitectureHas<MatrixIsa::kWmma>;

  struct alignas(kVectorBytes) Fragment {
    uint32_t words[kDepthBytes / 4];
  };
  using FragmentA = Fragment;
  using FragmentB = Fragment;

  static KERNELGATE_DEVICE int ResultRow(int lane, int slot) { return 2 * slot + lane / 16; }
  static KERNELGATE_DEVICE int ResultColumn(int lane, int /*slot*/) { return lane % 16; }

  static KERNELGATE_DEVICE Fragment LoadA(const char* rows, int row_bytes, int lane) {
    return *reinterpret_cast<const Fragment*>(rows + lane % 16 * row_bytes);
  }
  static KERNELGATE_DEVICE Fragment LoadB(const char* rows, int row_bytes, int lane) {
    return LoadA(rows, row_bytes, lane);
  }

  static KERNELGATE_DEVICE void Multiply([[maybe_unused]] Accumulator (&results)[kResults],
                                         [[maybe_unused]] const Fragment& a,
                                         [[maybe_unused]] const Fragment& b) {
#if KERNELGATE_HAS_WMMA
    using Results = Accumulator __attribute__((ext_vector_type(8)));
    using Halves = _Float16 __attribute__((ext_vector_type(16)));
    using Shorts = int16_t __attribute__((ext_vector_type(16)));
    using Words = int32_t __attribute__((ext_vector_type(4)));
    auto d = BitCast<Results>(results);
    if constexpr (std::is_same_v<T, Half>) {
      d = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(BitCast<Halves>(a), BitCast<Halves>(b), d);
    } else if constexpr (std::is_same_v<T, BFloat16>) {
      d = __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(BitCast<Shorts>(a), BitCast<Shorts>(b), d);
    } else {
      constexpr bool kSigned = true;
      d = __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(kSigned, BitCast<Words>(a), kSigned,
                                                     BitCast<Words>(b), d, /*clamp=*/false);
    }
#pragma unroll
    for (int i = 0; i < kResults; ++i) results[i] = d[i];
#elif defined(KERNELGATE_EMU)
    if constexpr (std::is_same_v<T, Half>) {
      emu::Wmma16x16x16F16(results, a.words, b.words);
    } else if constexpr (std::is_same_v<T, BFloat16>) {
      emu::Wmma16x16x16BF16(results, a.words, b.words);
    } else {
      emu::Wmma16x16x16I8(results, a.words, b.words);
    }
#endif
  }
};

}  // namespace kernelgate::device

#endif  // KERNELGATE_RUNTIME_KERNEL_WMMA_H_
