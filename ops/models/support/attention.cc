#include "kernelgate/ops/models/support/attention.h"

#include <cmath>

namespace kernelgate::models {

bool HeadsFit(const Params& p, Problem& q, int64_t key_heads) {
  const int64_t size = p["width"] / p["heads"];
  if (size * p["heads"] != p["width"] || size % 8 != 0 ||
      size * SizeOf(p.type()) > kernels::attention::kMaxBackwardHeadBytes) {
    q.Invalid("width / heads must be a multiple of 8, up to 128, or 64 in f32");
  } else if (p["heads"] % key_heads != 0) {
    q.Invalid("heads must be a multiple of key_heads");
  }
  return q.ok();
}

llm::Attention AttentionOf(const Tensor& q, const Tensor& k, const Tensor& v, bool causal) {
  const int64_t size = q.shape()[3];
  const auto scale = static_cast<float>(1 / std::sqrt(static_cast<double>(size)));
  return {{q.type(), q.shape()[2], k.shape()[2], size, scale}, q, k, v, causal};
}

AttentionResult AddAttention(Net& net, const std::string& name, const llm::Attention& attention,
                             bool training) {
  const Shape& shape = attention.q.shape();
  const int64_t sequences = shape[0], size = shape[3], width = shape[2] * size;
  const Model::Layer added = net.model.Add(name, [&](Problem& layer) {
    const Tensor y =
        layer.Out("y", net.type, shape, {.strides = {width, sequences * width, size, 1}});
    std::optional<Tensor> log_sums;
    if (training) log_sums = layer.Out("log_sums", kF32, attention.ShapeOfLogSums());
    llm::DefineForward(layer, attention, y, log_sums);
  });
  return {added["y"], net.model.View(added["y"], {shape[1] * sequences, width}),
          training ? std::optional(added["log_sums"]) : std::nullopt};
}

}  // namespace kernelgate::models
