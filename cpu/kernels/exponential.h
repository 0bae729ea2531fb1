// The constants of exp(x) = 2^n exp(r), where n is whole and r = x - n ln 2 is small. 2^n is
// applied in two halves, so that the result overflows and underflows where it should.

#ifndef KERNELGATE_CPU_KERNELS_EXPONENTIAL_H_
#define KERNELGATE_CPU_KERNELS_EXPONENTIAL_H_

namespace kernelgate::cpu::exponential {

// Beyond these, the result is 0 or infinity.
inline constexpr float kMin = -104;
inline constexpr float kMax = 89;
inline constexpr float kLog2E = 1.44269504f;
// Adding this leaves the nearest whole number in a float's low bits.
inline constexpr float kRounder = 0x1.8p23f;
// The first has so few bits that its product with n is exact.
inline constexpr float kLn2High = 0.693359375f;
inline constexpr float kLn2Low = -2.12194440e-4f;
// These are the coefficients of the Taylor series, from its last term down.
inline constexpr float kLastTerm = 1.0f / 5040;
inline constexpr float kSeries[] = {1.0f / 720, 1.0f / 120, 1.0f / 24, 1.0f / 6, 0.5f, 1, 1};

}  // namespace kernelgate::cpu::exponential

#endif  // KERNELGATE_CPU_KERNELS_EXPONENTIAL_H_
