// The encodings are from the "Microcode Formats" chapters of AMD's instruction set manuals.

#include "kernelgate/perf_gates/device_code/amd_instructions.h"

namespace kernelgate::perf_gates {
namespace {

// Operands that stand for one more word.
constexpr uint32_t kLiteral = 255, kDpp = 250, kSdwa = 249, kDpp8 = 233, kDpp8FetchInactive = 234;

constexpr uint32_t Bits(uint32_t word, int low, int count) {
  return word >> low & ((1U << count) - 1);
}

bool AddsWord(uint32_t operand, AmdIsa isa) {
  if (operand == kLiteral || operand == kDpp) return true;
  return isa == AmdIsa::kCdna ? operand == kSdwa
                              : operand == kDpp8 || operand == kDpp8FetchInactive;
}

// VOP1, VOP2 and VOPC.
int ShortVectorWords(uint32_t word, AmdIsa isa) {
  const uint32_t op = Bits(word, 25, 6);
  const bool multiply_add_constant = isa == AmdIsa::kCdna
                                         ? op == 0x17 || op == 0x18 || op == 0x24 || op == 0x25
                                         : op == 0x2c || op == 0x2d || op == 0x37 || op == 0x38;
  return 1 + (multiply_add_constant || AddsWord(Bits(word, 0, 9), isa));
}

int ScalarWords(uint32_t word, AmdIsa isa) {
  constexpr uint32_t kSop1 = 0x17d, kSopc = 0x17e, kSopp = 0x17f, kSopk = 0xb;
  const uint32_t format = word >> 23;
  if (format == kSopp) return 1;
  if (format == kSop1) return 1 + (Bits(word, 0, 8) == kLiteral);
  if (format != kSopc && word >> 28 == kSopk) {
    const uint32_t set_register_to_constant = isa == AmdIsa::kCdna ? 20 : 19;
    return 1 + (Bits(word, 23, 5) == set_register_to_constant);
  }
  return 1 + (Bits(word, 0, 8) == kLiteral || Bits(word, 8, 8) == kLiteral);
}

int LongRdna3Words(uint32_t word, uint32_t next) {
  constexpr uint32_t kVopd = 0x32, kVop3 = 0x35, kImage = 0x3c, kVop3p = 0xcc, kLdsDirect = 0xce;
  if (word >> 26 == kVop3 || word >> 24 == kVop3p) {
    return 2 + (AddsWord(Bits(next, 0, 9), AmdIsa::kRdna3) || Bits(next, 9, 9) == kLiteral ||
                Bits(next, 18, 9) == kLiteral);
  }
  if (word >> 26 == kVopd) {
    const auto has_constant = [](uint32_t op) { return op == 1 || op == 2; };
    return 2 + (has_constant(Bits(word, 22, 4)) || has_constant(Bits(word, 17, 5)) ||
                Bits(word, 0, 9) == kLiteral || Bits(next, 0, 9) == kLiteral);
  }
  if (word >> 26 == kImage) return 2 + static_cast<int>(word & 1);
  return word >> 24 == kLdsDirect ? 1 : 2;
}

bool IsMatrixInstruction(uint32_t word, AmdIsa isa) {
  const uint32_t op = Bits(word, 16, 7);
  if (isa == AmdIsa::kRdna3) return word >> 24 == 0xcc && op >= 0x40;
  constexpr uint32_t kReadAccumulator = 0x58, kWriteAccumulator = 0x59;
  return word >> 23 == 0x1a7 && op >= 0x3e && op != kReadAccumulator && op != kWriteAccumulator;
}

}  // namespace

uint32_t CountAmdMatrixInstructions(const Bytes& code, AmdIsa isa) {
  uint32_t count = 0;
  uint64_t at = 0;
  while (at < code.size()) {
    const auto word = code.At<uint32_t>(at);
    count += IsMatrixInstruction(word, isa);
    int words = 2;
    if (word >> 31 == 0) {
      words = ShortVectorWords(word, isa);
    } else if (word >> 30 == 2) {
      words = ScalarWords(word, isa);
    } else if (isa == AmdIsa::kRdna3) {
      words = LongRdna3Words(word, at + 4 < code.size() ? code.At<uint32_t>(at + 4) : 0);
    }
    at += sizeof(word) * words;
  }
  if (at != code.size()) code.MarkDamaged();
  return count;
}

}  // namespace kernelgate::perf_gates
