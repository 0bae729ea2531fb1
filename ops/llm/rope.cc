#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/llm/llm.h"
#include "kernelgate/ops/llm/support/angles.h"

namespace kernelgate::llm {
namespace {

void Define(const Params& p, Problem& q) {
  using kernels::llm::RopeLayout;
  const int64_t tokens = p["tokens"], heads = p["heads"], size = p["head_size"], half = size / 2;
  if (size % 4 != 0 || p["stride"] % 2 != 0) {
    return q.Invalid("head_size must be a multiple of 4, and stride of 2");
  }
  if (p["context"] < 1 || p["context"] > INT32_MAX) {
    return q.Invalid("context must be from 1 to 2^31 - 1");
  }
  const Tensor x = q.In("x", p.type(), {tokens, heads, size},
                        {.strides = p["stride"] != 0 ? Shape{p["stride"], size, 1} : Shape{}});
  const Tensor positions =
      q.In("positions", kI32, {tokens}, {.range = Range{0, static_cast<double>(p["context"] - 1)}});
  const Angles angles = DeclareAngles(q, p["context"], size);
  const Tensor cosines = angles.cosines, sines = angles.sines;
  const Tensor y = q.Out("y", p.type(), {tokens, heads, size});
  if (!q.ok()) return;
  const bool halves = p.Choice("layout") == "halves";
  q.Launch([=](Stream stream) {
    return kernels::llm::Rope(
        {x.type(), halves ? RopeLayout::kHalves : RopeLayout::kInterleaved, tokens, heads, size,
         x.device(), x.strides()[0], y.device(), positions.device<int32_t>(), sines.shape()[0],
         cosines.device<float>(), sines.device<float>()},
        stream);
  });
  q.Expect(y, [=](const Index& i) {
    const int64_t pair = halves ? i[2] % half : i[2] / 2, distance = halves ? half : 1;
    const bool first = halves ? i[2] < half : i[2] % 2 == 0;
    const Bounded partner =
        first ? -x(i[0], i[1], i[2] + distance) : x(i[0], i[1], i[2] - distance);
    const auto position = static_cast<int64_t>(positions(i[0]).value);
    return x(i) * cosines(position, pair) + partner * sines(position, pair);
  });
  // Only the tokens' own rows of the tables are read.
  const int64_t table_rows = std::min(tokens, p["context"]);
  q.Bytes(static_cast<double>((2 * tokens * heads * SizeOf(x.type()) + table_rows * SizeOf(kF32)) *
                              size));
  q.SpecialValues({x});
}

KERNELGATE_OP(rope) {
  op.Doc(
      "The rotary position embedding: rotates each pair of a head's channels by an angle that "
      "tables give for the token's position.");
  op.Types({kBF16, kF16, kF32});
  op.Choice("layout", {"halves", "interleaved"},
            "a pair is channels i and i + head_size / 2 (GPT-NeoX), or 2i and 2i + 1 (GPT-J)");
  op.Size("tokens").Size("heads", "of queries and keys together").Size("head_size");
  op.Size("context", "rows of the tables", 4096);
  op.Size("stride", "from one token of x to the next; 0 is packed", 0);

  op.Test("tokens=7 heads=3 head_size=4,24,80,128 context=50");
  op.Test("tokens=0,40 heads=2 head_size=64 stride=130,192 context=9 dtype=f16");
  op.GpuTest("tokens=3001 heads=9 head_size=72,256");
  // These offsets pass 2^31 elements.
  op.GpuTest("tokens=5 heads=2 head_size=64 stride=1073741824 context=9 dtype=f16 layout=halves");

  op.Suite("llm", "tokens=64 heads=40 head_size=128 dtype=bf16 layout=halves");
  op.Suite("llm", "tokens=8192 heads=40 head_size=128 dtype=bf16");
  op.Counted("tokens=16 heads=8 head_size=128 context=64 dtype=bf16");
  op.Full("tokens=1,256,16384 heads=40 head_size=64,128,256 dtype=bf16,f16");
  op.Define(Define);
}

}  // namespace
}  // namespace kernelgate::llm
