// Public. The element types of tensors.

#ifndef KERNELGATE_RUNTIME_DTYPE_H_
#define KERNELGATE_RUNTIME_DTYPE_H_

namespace kernelgate {

// f8 and bf8 are the OCP formats E4M3 and E5M2; f8fnuz and bf8fnuz are their twins on gfx942.
// A bool is one byte that holds 0 or 1.
enum class DType {
  kF64,
  kF32,
  kF16,
  kBF16,
  kI8,
  kU8,
  kI32,
  kF8,
  kBF8,
  kF8Fnuz,
  kBF8Fnuz,
  kI64,
  kU64,
  kU32,
  kI16,
  kU16,
  kBool
};
using enum DType;

struct DTypeInfo {
  const char* name;
  int bytes;
  // Both 0 for an integer.
  int exponent_bits;
  int mantissa_bits;
  // Whether the top exponent holds numbers too. Then all ones is the only NaN, there is no
  // infinity, and too large a value becomes the largest.
  bool saturates = false;
  // Whether the bits of -0 are the only NaN instead, and the exponent's bias is one more.
  bool unsigned_zero = false;
};

inline constexpr DType kAllDTypes[] = {kF64,    kF32,     kF16, kBF16, kI8,  kU8,  kI32, kF8,  kBF8,
                                       kF8Fnuz, kBF8Fnuz, kI64, kU64,  kU32, kI16, kU16, kBool};

constexpr DTypeInfo InfoOf(DType type) {
  switch (type) {
    case kF64:
      return {"f64", 8, 11, 52};
    case kF32:
      return {"f32", 4, 8, 23};
    case kF16:
      return {"f16", 2, 5, 10};
    case kBF16:
      return {"bf16", 2, 8, 7};
    case kI8:
      return {"i8", 1, 0, 0};
    case kU8:
      return {"u8", 1, 0, 0};
    case kI32:
      return {"i32", 4, 0, 0};
    case kF8:
      return {"f8", 1, 4, 3, true};
    case kBF8:
      return {"bf8", 1, 5, 2};
    case kF8Fnuz:
      return {"f8fnuz", 1, 4, 3, true, true};
    case kBF8Fnuz:
      return {"bf8fnuz", 1, 5, 2, true, true};
    case kI64:
      return {"i64", 8, 0, 0};
    case kU64:
      return {"u64", 8, 0, 0};
    case kU32:
      return {"u32", 4, 0, 0};
    case kI16:
      return {"i16", 2, 0, 0};
    case kU16:
      return {"u16", 2, 0, 0};
    case kBool:
      return {"bool", 1, 0, 0};
  }
  return {"invalid", 0, 0, 0};
}

constexpr const char* NameOf(DType type) { return InfoOf(type).name; }
constexpr int SizeOf(DType type) { return InfoOf(type).bytes; }
constexpr bool IsFloat(DType type) { return InfoOf(type).exponent_bits > 0; }

}  // namespace kernelgate

#endif  // KERNELGATE_RUNTIME_DTYPE_H_
