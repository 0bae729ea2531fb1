#include "kernelgate/ops/llm/support/backward.h"

#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "kernelgate/testing/tabulate.h"

namespace kernelgate::llm {
namespace {

// This is a query and a key that it sees.
struct Pair {
  int64_t sequence;
  int64_t query;
  int64_t head;
  int64_t key;
};

// Returns the pairs that have this query, or this key.
std::vector<Pair> PairsOf(const Attention& a, Part part, const Index& at) {
  const int64_t sequence = at[0], token = at[1], head = at[2];
  std::vector<Pair> pairs;
  if (part == kQueries) {
    const Tokens keys = a.VisibleKeys(token);
    for (int64_t i = 0; i < keys.count; ++i)
      pairs.push_back({sequence, token, head, keys.first + i});
    return pairs;
  }
  for (int64_t query = 0; query < a.q.shape()[1]; ++query) {
    const Tokens keys = a.VisibleKeys(query);
    if (token < keys.first || token >= keys.first + keys.count) continue;
    for (int64_t i = 0; i < a.group(); ++i)
      pairs.push_back({sequence, query, head * a.group() + i, token});
  }
  return pairs;
}

Bounded Weight(const AttentionGradients& g, const Pair& p) {
  // A kernel changes to base 2, which rounds twice.
  const Bounded log_sum =
      g.log_sums(p.sequence, p.head, p.query) * std::numbers::log2e * std::numbers::ln2;
  return Exp(g.attention.Score(p.sequence, p.query, p.head, p.key) - log_sum);
}

Bounded ScoreGradient(const AttentionGradients& g, const Pair& p) {
  const auto dy_times = [&](const Tensor& other, int64_t token, int64_t head) {
    return Sum(g.attention.heads.size, [&](int64_t c) {
      return g.dy(p.sequence, p.query, p.head, c) * other(p.sequence, token, head, c);
    });
  };
  return Weight(g, p) * (dy_times(g.attention.v, p.key, p.head / g.attention.group()) -
                         dy_times(g.y, p.query, p.head));
}

// These factors are not scaled to fit their type, as the forward pass's are. So they can overflow,
// and a device may take a subnormal one for zero.
Bounded AsFactor(DType type, Bounded factor) {
  if (!std::isfinite(factor.value)) return factor;
  const Bounded largest = StoredAs(type, std::abs(factor.value) + factor.error);
  return {factor.value, std::isfinite(largest.value) ? factor.error + largest.error : HUGE_VAL};
}

}  // namespace

void AttentionGradients::DefineLaunch(Problem& q, std::function<Outputs()> outputs) const {
  const Tensor workspace = q.Workspace(kernels::attention::BackwardWorkspaceBytes(
      attention.Sizes(), /*ragged=*/attention.query_offsets.has_value()));
  q.Launch([g = *this, workspace, outputs = std::move(outputs)](Stream stream) {
    const auto [dq, dk, dv] = outputs();
    return kernels::attention::Backward(
        {g.attention.Args(g.y, g.log_sums), OnDevice<const void>(g.dy), dq, dk, dv,
         workspace.device(), workspace.shape()[0]},
        stream);
  });
  // By custom, this counts the five products that the gradients need.
  q.Flops(10 * attention.Multiplications());
}

Problem::ElementReference AttentionGradients::Reference(Part part, const Index& at) const {
  const DType type = attention.heads.type;
  std::vector<Pair> pairs = PairsOf(attention, part, at);
  std::vector<Bounded> factors = Tabulate(std::ssize(pairs), [&](int64_t i) {
    return AsFactor(type,
                    part == kValues ? Weight(*this, pairs[i]) : ScoreGradient(*this, pairs[i]));
  });
  const Tensor other = part == kQueries ? attention.k : part == kKeys ? attention.q : dy;
  const int64_t key_head = at[2] / attention.group();
  const double root = std::sqrt(static_cast<double>(attention.heads.size));
  return [=, pairs = std::move(pairs), factors = std::move(factors)](const Index& index) {
    const int64_t channel = index[index.rank() - 1];
    const Bounded sum = SumWithRoundedWeights(type, factors, [&](int64_t i) {
      const Pair& p = pairs[i];
      return part == kQueries ? other(p.sequence, p.key, key_head, channel)
                              : other(p.sequence, p.query, p.head, channel);
    });
    return part == kValues ? sum : sum / root;
  };
}

}  // namespace kernelgate::llm
