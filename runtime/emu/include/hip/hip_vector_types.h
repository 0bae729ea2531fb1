// HIP's vector types on the emulator, with the alignment that GPUs demand of them.

#ifndef KERNELGATE_RUNTIME_EMU_INCLUDE_HIP_HIP_VECTOR_TYPES_H_
#define KERNELGATE_RUNTIME_EMU_INCLUDE_HIP_HIP_VECTOR_TYPES_H_

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define KERNELGATE_EMU_VECTORS(name, T)                                         \
  struct name##1 { T x; };                                                      \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                            \
  struct name##3 { T x, y, z; };                                                \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
  constexpr name##1 make_##name##1(T x) { return {x}; }                         \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }                 \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }         \
  constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
// NOLINTEND(bugprone-macro-parentheses)

KERNELGATE_EMU_VECTORS(char, signed char)
KERNELGATE_EMU_VECTORS(uchar, unsigned char)
KERNELGATE_EMU_VECTORS(short, short)
KERNELGATE_EMU_VECTORS(ushort, unsigned short)
KERNELGATE_EMU_VECTORS(int, int)
KERNELGATE_EMU_VECTORS(uint, unsigned)
KERNELGATE_EMU_VECTORS(long, long)
KERNELGATE_EMU_VECTORS(ulong, unsigned long)
KERNELGATE_EMU_VECTORS(longlong, long long)
KERNELGATE_EMU_VECTORS(ulonglong, unsigned long long)
KERNELGATE_EMU_VECTORS(float, float)
KERNELGATE_EMU_VECTORS(double, double)

#undef KERNELGATE_EMU_VECTORS

struct dim3 {
  unsigned x, y, z;

  // NOLINTBEGIN(google-explicit-constructor)
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  // NOLINTEND(google-explicit-constructor)
};

#endif  // KERNELGATE_RUNTIME_EMU_INCLUDE_HIP_HIP_VECTOR_TYPES_H_
