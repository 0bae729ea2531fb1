// A RawVector holds neighbouring elements of an operand as they are stored. Loading it and
// converting it to the MMA's type are separate steps, so that nothing waits for a load until its
// data is needed.
#ifndef KERNELGATE_KERNELS_GEMM_RAW_VECTOR_H_
#define KERNELGATE_KERNELS_GEMM_RAW_VECTOR_H_

#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/gemm/params.h"
#include "kernelgate/runtime/kernel/element.h"

namespace kernelgate::kernels::gemm {

// This says how an operand is stored. Only a 16-bit T may be stored as another type, except that
// Fnuz8 may be stored as OCP's f8.
enum class Encoding { kSame, kI8, kF8, kBF8, kInt4, kRoundToF8 };

template <class T>
KERNELGATE_DEVICE Encoding EncodingOf(const Problem& problem, const GemmOperand& operand) {
  if (std::is_same_v<T, device::Fnuz8> && operand.type == kF8) return Encoding::kF8;
  if (sizeof(T) != 2) return Encoding::kSame;
  if (operand.packing == GemmPacking::kInt4) return Encoding::kInt4;
  if (operand.type == kI8) return Encoding::kI8;
  if (IsFloat8(operand.type)) return operand.type == kF8 ? Encoding::kF8 : Encoding::kBF8;
  return problem.round_to_f8 ? Encoding::kRoundToF8 : Encoding::kSame;
}

template <class T>
KERNELGATE_DEVICE int StoredBits(Encoding encoding) {
  if (sizeof(T) != 2 || encoding == Encoding::kSame || encoding == Encoding::kRoundToF8) {
    return 8 * sizeof(T);
  }
  return encoding == Encoding::kInt4 ? 4 : 8;
}

template <class T>
struct RawVector {
  static constexpr int kLength = sizeof(T) == 1 ? 8 : device::kVectorWidth<T>;
  static constexpr int kWords = kLength * sizeof(T) / 4;
  static constexpr int kScaleWord = 1;
  using Words = device::Vector<float, kWords>;

  Words raw;
  // LoadUnaligned() leaves here the half word that `raw` lacks.
  uint32_t spare = 0;

  // Loads a whole vector from an address that is a multiple of its size.
  static KERNELGATE_DEVICE RawVector LoadAligned(const char* from, int bits) {
    if constexpr (sizeof(T) == 2) {
      if (bits == 4) return {{{*reinterpret_cast<const uint32_t*>(from)}}};
      if (bits == 8) {
        const auto half = device::Vector<float, 2>::Load(from);
        return {{{half.words[0], half.words[1]}}};
      }
    }
    return {Words::Load(from)};
  }

  // Loads a whole vector of 16-bit elements from any address, as three words and two half words. It
  // has no branch, so no load waits for another. Realign() then puts the elements in order.
  static KERNELGATE_DEVICE RawVector LoadUnaligned(const char* from) {
    RawVector vector;
    const char* words = from + (StartsInsideWord(from) ? 2 : 0);
#pragma unroll
    for (int i = 0; i < kWords - 1; ++i)
      vector.raw.words[i] = reinterpret_cast<const uint32_t*>(words)[i];
    vector.raw.words[kWords - 1] = *reinterpret_cast<const uint16_t*>(words + 12);
    vector.spare = *reinterpret_cast<const uint16_t*>(from + (StartsInsideWord(from) ? 0 : 14));
    return vector;
  }
  static KERNELGATE_DEVICE bool StartsInsideWord(const char* from) {
    return reinterpret_cast<uintptr_t>(from) % 4 != 0;
  }
  KERNELGATE_DEVICE void Realign(bool started_inside_word) {
    uint32_t before = spare << 16;
    if (!started_inside_word) raw.words[kWords - 1] |= before;
#pragma unroll
    for (uint32_t& word : raw.words) {
      const uint32_t loaded = word;
      word = started_inside_word ? loaded << 16 | before >> 16 : loaded;
      before = loaded;
    }
  }

  // Loads the first `count` elements from any address, and makes the others zero.
  static KERNELGATE_DEVICE RawVector LoadFirst(const char* from, int bits, int count) {
    RawVector vector = {};
    if (sizeof(T) == 2 && bits == 4) {
      vector.Gather<uint8_t, kLength / 2>(from, (count + 1) / 2);
      if (count < kLength) vector.raw.words[0] &= (1u << 4 * count) - 1;
    } else if (sizeof(T) <= 2 && bits == 8) {
      vector.Gather<uint8_t, kLength>(from, count);
    } else if constexpr (sizeof(T) == 2) {
      vector.Gather<uint16_t, kLength>(from, count);
    } else if constexpr (sizeof(T) > 2) {
      vector.Gather<uint32_t, kWords>(from, count * static_cast<int>(sizeof(T) / 4));
    }
    return vector;
  }

  // Loads element `i`, which must still be zero. This cannot load int4.
  KERNELGATE_DEVICE void LoadOne(int i, const char* from, int bits) {
    if (sizeof(T) <= 2 && bits == 8) {
      Insert(i, *reinterpret_cast<const uint8_t*>(from));
    } else if constexpr (sizeof(T) == 2) {
      Insert(i, *reinterpret_cast<const uint16_t*>(from));
    } else if constexpr (sizeof(T) == 4) {
      Insert(i, *reinterpret_cast<const uint32_t*>(from));
    }
  }

  KERNELGATE_DEVICE void Convert(Encoding encoding) {
    if constexpr (std::is_same_v<T, device::Fnuz8>) {
      if (encoding == Encoding::kSame) return;
#pragma unroll
      for (uint32_t& word : raw.words) word = HalvedAsFnuz(word);
    } else if constexpr (sizeof(T) == 2) {
      if (encoding == Encoding::kSame) return;
      float values[kLength];
      if (encoding == Encoding::kInt4) {
        const float scale = device::Decode<T>(raw.words[kScaleWord]);
#pragma unroll
        for (int i = 0; i < kLength; ++i) {
          values[i] =
              scale * static_cast<float>(static_cast<int32_t>(raw.words[0] << (28 - 4 * i)) >> 28);
        }
      } else if (encoding == Encoding::kI8) {
        DecodeBytes<int8_t>(values);
      } else if (encoding == Encoding::kBF8) {
        DecodeBytes<device::BFloat8>(values);
      } else {
        if (encoding == Encoding::kRoundToF8) NarrowToF8();
        DecodeBytes<device::Float8>(values);
      }
      raw = device::BitCast<Words>(device::Vector<T>::From(values));
    }
  }

  // Rounds the 16-bit elements to f8, and leaves them in the first two words.
  KERNELGATE_DEVICE void NarrowToF8() {
    const auto wide = device::BitCast<device::Vector<T>>(raw);
    float values[kLength];
#pragma unroll
    for (int i = 0; i < kLength; ++i) values[i] = wide[i];
    const auto narrow = device::Vector<device::Float8, kLength>::From(values);
    raw = {{narrow.words[0], narrow.words[1]}};
  }

 private:
  // Converts four of OCP's E4M3 to FNUZ, which reads the same bits as half the value. Only -0 and
  // NaN need other bits.
  static KERNELGATE_DEVICE uint32_t HalvedAsFnuz(uint32_t word) {
    constexpr uint32_t kSigns = 0x80808080;
    const uint32_t magnitudes = word & ~kSigns;
    const uint32_t nonzero = (magnitudes + ~kSigns) & kSigns;
    const uint32_t nan = (magnitudes + (kSigns >> 7)) & kSigns;
    return (magnitudes & ~(nan - (nan >> 7))) | (word & nonzero) | nan;
  }

  template <class Part>
  KERNELGATE_DEVICE void Insert(int i, Part part) {
    constexpr int kPerWord = 4 / sizeof(Part);
    raw.words[i / kPerWord] |= uint32_t{part} << i % kPerWord * 8 * sizeof(Part);
  }

  template <class Part, int kParts>
  KERNELGATE_DEVICE void Gather(const char* from, int count) {
#pragma unroll
    for (int i = 0; i < kParts; ++i) {
      if (i < count) Insert(i, reinterpret_cast<const Part*>(from)[i]);
    }
  }

  template <class Byte>
  KERNELGATE_DEVICE void DecodeBytes(float (&values)[kLength]) const {
#pragma unroll
    for (int i = 0; i < kLength; ++i) {
      values[i] = device::Decode<Byte>(raw.words[i / 4] >> i % 4 * 8 & 0xff);
    }
  }
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_RAW_VECTOR_H_
