// Adds what attention needs to the MMA atoms of runtime/kernel/matrix.h.
#ifndef KERNELGATE_KERNELS_ATTENTION_ATOMS_H_
#define KERNELGATE_KERNELS_ATTENTION_ATOMS_H_

#include <type_traits>

#include "kernelgate/kernels/attention/attention.h"
#include "kernelgate/kernels/gemm/atom_dispatch.h"

namespace kernelgate::kernels::attention {

using device::kAtomSize;
using device::kVectorBytes;
using device::kVectorWidth;
using device::Vector;

// Orders the accesses of a wave's lanes to shared memory. Older HIP has no __syncwarp(), and AMD's
// lanes run in lockstep, so there only the compiler needs holding back.
KERNELGATE_DEVICE void SyncWave() {
#if defined(KERNELGATE_ROCM)
  __builtin_amdgcn_wave_barrier();
#else
  __syncwarp();
#endif
}

// This atom serves f32, and the chips whose matrix instructions have no atom.
template <class T>
struct FmaAtom {
  using Element = T;
  // With a greater depth, the compiler would keep more of A than there are registers for.
  static constexpr int kDepth = 4;
  static constexpr int kLanes = 32, kDepthBytes = kDepth * sizeof(T), kResults = 8;
  static constexpr bool kCompiled = true;

  // The rows of A are read as they are used, because they would take too many registers.
  struct FragmentA {
    const char* rows;
    int row_bytes;
  };
  using FragmentB = Vector<T, kDepth>;

  static KERNELGATE_DEVICE int ResultRow(int lane, int slot) { return 2 * slot + lane / kAtomSize; }
  static KERNELGATE_DEVICE int ResultColumn(int lane, int /*slot*/) { return lane % kAtomSize; }
  static KERNELGATE_DEVICE FragmentA LoadA(const char* rows, int row_bytes, int lane) {
    return {rows + ResultRow(lane, 0) * row_bytes, 2 * row_bytes};
  }
  static KERNELGATE_DEVICE FragmentB LoadB(const char* rows, int row_bytes, int lane) {
    return FragmentB::Load(rows + ResultColumn(lane, 0) * row_bytes);
  }
  static KERNELGATE_DEVICE void Multiply(float (&results)[kResults], const FragmentA& a,
                                         const FragmentB& b) {
#pragma unroll
    for (int slot = 0; slot < kResults; ++slot) {
      const auto row = Vector<T, kDepth>::Load(a.rows + slot * a.row_bytes);
#pragma unroll
      for (int i = 0; i < kDepth; ++i) results[slot] += row[i] * b[i];
    }
  }
};

// Loads a fragment of B from shared memory whose rows run along N, as those of V do.
template <class Atom>
KERNELGATE_DEVICE typename Atom::FragmentB LoadTransposedB(const char* rows, int row_bytes,
                                                           int lane) {
  using T = typename Atom::Element;
  if constexpr (std::is_same_v<Atom, device::MmaSyncAtom<T>>) {
    const auto quadrant = Atom::QuadrantOfB(lane);
    return Atom::template LoadQuadrants<true>(rows +
                                              (quadrant.depth_half * 8 + lane % 8) * row_bytes +
                                              quadrant.extent_half * kVectorBytes);
  } else {
    // In the other atoms, a lane holds consecutive elements of one column.
    constexpr int kCount = sizeof(typename Atom::FragmentB) / sizeof(T);
    constexpr int kDepth = Atom::kDepthBytes / sizeof(T);
    rows += lane / kAtomSize * kCount % kDepth * row_bytes + lane % kAtomSize * sizeof(T);
    Vector<T, kCount> column = {};
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      column.Insert(i, Vector<T, 1>::Load(rows + i * row_bytes).Bits(0));
    return device::BitCast<typename Atom::FragmentB>(column);
  }
}

// Returns the vector of T that starts at element part * kVectorWidth<T> of `stored`, which holds T
// or f8. Both 16-bit types hold every f8 exactly.
template <class T, class Stored, int kWidth>
KERNELGATE_DEVICE Vector<T> Widen(const Vector<Stored, kWidth>& stored,
                                  [[maybe_unused]] int part = 0) {
  if constexpr (std::is_same_v<Stored, T>) {
    return stored;
  } else {
    Vector<T> wide;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const auto pair = static_cast<uint16_t>(stored.words[2 * part + i / 2] >> i % 2 * 16);
#if KERNELGATE_SM >= 90
      uint32_t halves;
      asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(halves) : "h"(pair));
      const float values[2] = {device::Decode<device::Half>(halves),
                               device::Decode<device::Half>(halves >> 16)};
      wide.words[i] = std::is_same_v<T, device::Half> ? halves : device::EncodeWord<T>(values);
#else
      const float values[2] = {device::Decode<Stored>(pair), device::Decode<Stored>(pair >> 8)};
      wide.words[i] = device::EncodeWord<T>(values);
#endif
    }
    return wide;
  }
}

template <class T, class Launcher>
LaunchStatus WithAtomOf(const Heads& heads, Launcher launch) {
  if (heads.instructions == Instructions::kFma ||
      CurrentLaunchTarget().matrix_isa == MatrixIsa::kNone) {
    return launch(FmaAtom<T>{});
  }
  return gemm::WithAtomOf<T>(launch);
}

// Calls `launch` with the current device's atom for f16 or bf16.
template <class Launcher>
LaunchStatus With16BitAtom(const Heads& heads, Launcher launch) {
  return heads.type == kF16 ? WithAtomOf<device::Half>(heads, launch)
                            : WithAtomOf<device::BFloat16>(heads, launch);
}

}  // namespace kernelgate::kernels::attention

#endif  // KERNELGATE_KERNELS_ATTENTION_ATOMS_H_
