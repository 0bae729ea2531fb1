// A few neighbouring elements of an operand: how they are read, and widened to the type in which
// they are multiplied. The two are apart, so that a load is not waited for until it is needed.
#ifndef KERNELGATE_KERNELS_GEMM_RAW_RUN_H_
#define KERNELGATE_KERNELS_GEMM_RAW_RUN_H_

#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/gemm/job.h"
#include "kernelgate/runtime/kernel/element.h"

namespace kernelgate::kernels::gemm {

// As stored. Only a 16-bit T may be stored in another type, and Fnuz8 as OCP's f8.
enum class Encoding { kSame, kI8, kF8, kBF8, kNibbles, kRoundToF8 };

template <class T>
KERNELGATE_DEVICE Encoding EncodingOf(const Problem& problem, const GemmOperand& operand) {
  if (std::is_same_v<T, device::Fnuz8> && operand.type == kF8) return Encoding::kF8;
  if (sizeof(T) != 2) return Encoding::kSame;
  if (operand.packing == GemmPacking::kNibbles) return Encoding::kNibbles;
  if (operand.type == kI8) return Encoding::kI8;
  if (IsFloat8(operand.type)) return operand.type == kF8 ? Encoding::kF8 : Encoding::kBF8;
  return problem.round_to_f8 ? Encoding::kRoundToF8 : Encoding::kSame;
}

template <class T>
KERNELGATE_DEVICE int StoredBits(Encoding encoding) {
  if (sizeof(T) != 2 || encoding == Encoding::kSame || encoding == Encoding::kRoundToF8) {
    return 8 * sizeof(T);
  }
  return encoding == Encoding::kNibbles ? 4 : 8;
}

template <class T>
struct RawRun {
  static constexpr int kLength = sizeof(T) == 1 ? 8 : device::kVectorWidth<T>;
  static constexpr int kWords = kLength * sizeof(T) / 4;
  static constexpr int kScaleWord = 1;
  using Words = device::Vector<float, kWords>;

  Words raw;
  // After LoadUnaligned: the half word that `raw` lacks.
  uint32_t spare = 0;

  // All of a run, from an address that is a multiple of its size.
  static KERNELGATE_DEVICE RawRun LoadWhole(const char* from, int bits) {
    if constexpr (sizeof(T) == 2) {
      if (bits == 4) return {{{*reinterpret_cast<const uint32_t*>(from)}}};
      if (bits == 8) {
        const auto half = device::Vector<float, 2>::Load(from);
        return {{{half.words[0], half.words[1]}}};
      }
    }
    return {Words::Load(from)};
  }

  // All of a run of 16-bit elements, from any address: three whole words and two halves. It has no
  // branch, so that no load waits for another. Mend() then puts them in order.
  static KERNELGATE_DEVICE RawRun LoadUnaligned(const char* from) {
    RawRun run;
    const char* words = from + (StartsInsideWord(from) ? 2 : 0);
#pragma unroll
    for (int i = 0; i < kWords - 1; ++i)
      run.raw.words[i] = reinterpret_cast<const uint32_t*>(words)[i];
    run.raw.words[kWords - 1] = *reinterpret_cast<const uint16_t*>(words + 12);
    run.spare = *reinterpret_cast<const uint16_t*>(from + (StartsInsideWord(from) ? 0 : 14));
    return run;
  }
  static KERNELGATE_DEVICE bool StartsInsideWord(const char* from) {
    return reinterpret_cast<uintptr_t>(from) % 4 != 0;
  }
  KERNELGATE_DEVICE void Mend(bool started_inside_word) {
    uint32_t before = spare << 16;
    if (!started_inside_word) raw.words[kWords - 1] |= before;
#pragma unroll
    for (uint32_t& word : raw.words) {
      const uint32_t loaded = word;
      word = started_inside_word ? loaded << 16 | before >> 16 : loaded;
      before = loaded;
    }
  }

  // The first `count` elements, from any address; the others are zero.
  static KERNELGATE_DEVICE RawRun LoadFirst(const char* from, int bits, int count) {
    RawRun run = {};
    if (sizeof(T) == 2 && bits == 4) {
      run.Gather<uint8_t, kLength / 2>(from, (count + 1) / 2);
      if (count < kLength) run.raw.words[0] &= (1u << 4 * count) - 1;
    } else if (sizeof(T) <= 2 && bits == 8) {
      run.Gather<uint8_t, kLength>(from, count);
    } else if constexpr (sizeof(T) == 2) {
      run.Gather<uint16_t, kLength>(from, count);
    } else if constexpr (sizeof(T) > 2) {
      run.Gather<uint32_t, kWords>(from, count * static_cast<int>(sizeof(T) / 4));
    }
    return run;
  }

  // Element `i` must be zero so far. Not for nibbles.
  KERNELGATE_DEVICE void LoadOne(int i, const char* from, int bits) {
    if (sizeof(T) <= 2 && bits == 8) {
      Insert(i, *reinterpret_cast<const uint8_t*>(from));
    } else if constexpr (sizeof(T) == 2) {
      Insert(i, *reinterpret_cast<const uint16_t*>(from));
    } else if constexpr (sizeof(T) == 4) {
      Insert(i, *reinterpret_cast<const uint32_t*>(from));
    }
  }

  KERNELGATE_DEVICE void Widen(Encoding encoding) {
    if constexpr (std::is_same_v<T, device::Fnuz8>) {
      if (encoding == Encoding::kSame) return;
#pragma unroll
      for (uint32_t& word : raw.words) word = HalvedAsFnuz(word);
    } else if constexpr (sizeof(T) == 2) {
      if (encoding == Encoding::kSame) return;
      float values[kLength];
      if (encoding == Encoding::kNibbles) {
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

  // From 16 bits to f8, in the first two words.
  KERNELGATE_DEVICE void NarrowToF8() {
    const auto wide = device::BitCast<device::Vector<T>>(raw);
    float values[kLength];
#pragma unroll
    for (int i = 0; i < kLength; ++i) values[i] = wide[i];
    const auto narrow = device::Vector<device::Float8, kLength>::From(values);
    raw = {{narrow.words[0], narrow.words[1]}};
  }

 private:
  // Four of OCP's E4M3. FNUZ reads the same bits as half the value, but for -0 and NaN.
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

#endif  // KERNELGATE_KERNELS_GEMM_RAW_RUN_H_
