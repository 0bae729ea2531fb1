// The vectors of one Highway build, and loops over them. On RISC-V their length is known only at
// run time, so they cannot be members or array elements.

#ifndef KERNELGATE_CPU_KERNELS_VECTORS_H_
#define KERNELGATE_CPU_KERNELS_VECTORS_H_

#include <cstdint>

#include "hwy/highway.h"

namespace kernelgate::cpu::KERNELGATE_CPU_BUILD {

namespace hn = hwy::HWY_NAMESPACE;

// With a flag amiss, Highway would quietly fall back to narrower vectors.
static_assert(HWY_TARGET == KERNELGATE_HIGHWAY_TARGET);

// builds.cc refuses longer registers. A capped tag would make RISC-V switch lengths in every loop.
inline constexpr int64_t kMaxLanes = 128;
// RISC-V works on pairs of registers, which halves the instructions to issue.
using Tag = hn::ScalableTag<float, HWY_TARGET == HWY_RVV ? 1 : 0>;
using Vector = hn::Vec<Tag>;
inline constexpr Tag kTag;

HWY_INLINE int64_t Lanes() { return static_cast<int64_t>(hn::Lanes(kTag)); }

struct Whole {
  Vector Load(const float* from) const { return hn::LoadU(kTag, from); }
  Vector LoadOr(Vector /*rest*/, const float* from) const { return Load(from); }
  Vector OrZero(Vector v) const { return v; }
  void Store(Vector v, float* to) const { hn::StoreU(v, kTag, to); }
};

// Loads and stores only the first `count` lanes, and never touches the memory beyond them.
struct Part {
  size_t count;

  Vector Load(const float* from) const { return hn::LoadN(kTag, from, count); }
  Vector LoadOr(Vector rest, const float* from) const {
    return hn::LoadNOr(rest, kTag, from, count);
  }
  Vector OrZero(Vector v) const { return hn::IfThenElseZero(hn::FirstN(kTag, count), v); }
  void Store(Vector v, float* to) const { hn::StoreN(v, kTag, to, count); }
};

// Calls step(i, lanes) for each vector of `count` elements; `lanes` is a Whole or the last Part.
template <class Step>
HWY_INLINE HWY_FLATTEN void ForEachVector(int64_t count, Step step) {
  const int64_t lanes = Lanes();
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) step(i, Whole{});
  if (i < count) step(i, Part{static_cast<size_t>(count - i)});
}

}  // namespace kernelgate::cpu::KERNELGATE_CPU_BUILD

#endif  // KERNELGATE_CPU_KERNELS_VECTORS_H_
