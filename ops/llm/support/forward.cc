#include "kernelgate/ops/llm/support/forward.h"

#include <cstdint>
#include <memory>

namespace kernelgate::llm {

void DefineForward(Problem& q, const Attention& attention, const Tensor& y,
                   const std::optional<Tensor>& log_sums) {
  // Each slice's reference shares this, instead of copying the offsets.
  const auto a = std::make_shared<const Attention>(attention);
  q.Launch(
      [=](Stream stream) { return kernels::attention::Forward(a->Args(y, log_sums), stream); });
  q.ExpectSlices(y, {3}, [a](const Slice& slice) {
    const int64_t sequence = slice[0][0], query = slice[0][1], head = slice[0][2];
    const int64_t first_key = a->VisibleKeys(query).first, key_head = head / a->group();
    return [=, weights = a->WeightsOf(sequence, query, head)](const Index& i) {
      return weights.Average(
          [&](int64_t key) { return a->v(sequence, first_key + key, key_head, i[3]); });
    };
  });
  if (log_sums)
    q.Expect(*log_sums, [a](const Index& i) { return a->WeightsOf(i[0], i[2], i[1]).LogSum(); });
  q.Flops(4 * a->Multiplications());
}

}  // namespace kernelgate::llm
