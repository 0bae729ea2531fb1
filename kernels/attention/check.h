// Holds the checks that the attention launchers share.
#ifndef KERNELGATE_KERNELS_ATTENTION_CHECK_H_
#define KERNELGATE_KERNELS_ATTENTION_CHECK_H_

#include <cmath>
#include <cstdint>
#include <initializer_list>

#include "kernelgate/kernels/attention/attention.h"
#include "kernelgate/kernels/attention/schedule.h"
#include "kernelgate/kernels/layers/common.h"

namespace kernelgate::kernels::attention {

// `counts` are the problem's other sizes.
inline LaunchStatus CheckSizes(const Heads& heads, int64_t sequences,
                               std::initializer_list<int64_t> counts) {
  if (heads.type != kF32 && heads.type != kF16 && heads.type != kBF16) {
    return LaunchStatus::Unsupported("attention: the element type must be f32, f16 or bf16");
  }
  if (heads.key_count < 1 || heads.count < 1 || heads.count % heads.key_count != 0) {
    return LaunchStatus::InvalidArgument(
        "attention: the heads must be a positive multiple of the key heads");
  }
  if (heads.size < 1 || heads.size % 8 != 0 || heads.size > kMaxHeadBytes / SizeOf(heads.type)) {
    return LaunchStatus::Unsupported(
        "attention: the head size must be a multiple of 8, up to 256, or 128 in f32");
  }
  if (!std::isfinite(heads.scale) || heads.scale <= 0) {
    return LaunchStatus::InvalidArgument("attention: the scale must be positive and finite");
  }
  bool fits = ProductFits(sequences, heads.count) && sequences * heads.count <= kMaxCount;
  for (const int64_t count : counts) fits = fits && count >= 0 && count <= kMaxCount;
  if (fits) return LaunchStatus::Ok();
  return LaunchStatus::InvalidArgument(
      "attention: each size, and the heads of all sequences, must be from 0 to 2^29");
}

// Each of the tensors has this many tokens.
template <class... Tensors>
LaunchStatus CheckTensors(const ForwardArgs& args, int64_t tokens, const Tensors&... tensors) {
  const auto is_valid = [&](const auto& tensor) {
    const int64_t strides = tensor.sequence_stride | tensor.token_stride | tensor.head_stride;
    return AreElementPointers({tensor.data}, device::kVectorBytes) &&
           strides % (device::kVectorBytes / SizeOf(args.heads.type)) == 0 &&
           ProductFits(args.sequences, tensor.sequence_stride) &&
           ProductFits(tokens, tensor.token_stride) &&
           ProductFits(args.heads.count, tensor.head_stride);
  };
  if (tokens == 0 || (is_valid(tensors) && ...)) return LaunchStatus::Ok();
  return LaunchStatus::InvalidArgument(
      "attention: a tensor is null, has a negative or huge stride, or has a head that does not "
      "start at a multiple of 16 bytes");
}

// The sizes must have passed CheckSizes().
inline LaunchStatus CheckLayout(const ForwardArgs& args) {
  if (args.window > 0 && !args.causal) {
    return LaunchStatus::InvalidArgument("attention: a window needs a causal mask");
  }
  if ((args.query_offsets != nullptr || args.key_offsets != nullptr) &&
      !AreElementPointers({args.query_offsets, args.key_offsets}, sizeof(int32_t))) {
    return LaunchStatus::InvalidArgument("attention: queries and keys both need aligned offsets");
  }
  if (!IsAligned(args.log_sums, sizeof(float))) {
    return LaunchStatus::InvalidArgument("attention: log_sums is misaligned");
  }
  if (args.log_sums != nullptr &&
      SequenceAxis(args) * args.heads.count * args.queries > UINT32_MAX) {
    return LaunchStatus::Unsupported("attention: log_sums must have under 2^32 elements");
  }
  return layers::FirstFailure(CheckTensors(args, args.queries, args.q, args.y),
                              CheckTensors(args, args.keys, args.k, args.v));
}

}  // namespace kernelgate::kernels::attention

#endif  // KERNELGATE_KERNELS_ATTENTION_CHECK_H_
