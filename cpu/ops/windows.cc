// Convolutions and a pool over one image, with a square window, stride 1 and no padding.

#include "kernelgate/cpu/ops/problem.h"

namespace kernelgate::cpu {
namespace {

Window WindowOf(const Params& p, const char* filters) {
  return {p["h"], p["w"], p["c"], p["window"], p[filters]};
}

// Each output takes `terms` terms of `flops` operations.
void Slide(Kernels::Slide Kernels::* kernel, const Window& w, const float* x, const float* weights,
           int64_t terms, int flops, Problem& q) {
  float* y = q.Out({w.out_height(), w.out_width(), w.filters});
  q.run = [=](Engine& engine) {
    engine.Split(w.out_height(), 1, [&](Share rows) {
      for (int64_t row = rows.first; row < rows.first + rows.count; ++row) {
        (engine.kernels().*kernel)(w, x, weights, y, row, rows.scratch);
      }
    });
  };
  q.terms = terms;
  q.flops = static_cast<double>(q.output().size()) * terms * flops;
  q.exact = true;
}

// Returns the input pixel under one tap of the window of a channels-last output element.
const float* PixelUnder(const Window& w, const float* x, int64_t offset, int64_t tap) {
  const int64_t pixel = offset / w.filters;
  const int64_t row = pixel / w.out_width() + tap / w.size;
  const int64_t col = pixel % w.out_width() + tap % w.size;
  return x + (row * w.width + col) * w.channels;
}

void DefineConvNchw(const Params& p, Problem& q) {
  const Window w = WindowOf(p, "k");
  const float* x = q.In({w.channels, w.height, w.width});
  const float* weights = q.In({w.filters, w.channels, w.size, w.size});
  const int64_t taps = w.size * w.size, terms = w.channels * taps;
  Slide(&Kernels::conv_nchw, w, x, weights, terms, 2, q);
  q.expect = [=](int64_t offset) {
    const int64_t filter = offset / w.out_width() / w.out_height();
    const int64_t row = offset / w.out_width() % w.out_height(), col = offset % w.out_width();
    return Sum(terms, [=](int64_t i) {
      const int64_t channel = i / taps, r = i % taps / w.size, s = i % taps % w.size;
      return Bounded(x[(channel * w.height + row + r) * w.width + col + s]) *
             weights[filter * terms + i];
    });
  };
}

void DefineConvNhwc(const Params& p, Problem& q) {
  const Window w = WindowOf(p, "k");
  const float* x = q.In({w.height, w.width, w.channels});
  const float* weights = q.In({w.size, w.size, w.channels, w.filters});
  const int64_t terms = w.size * w.size * w.channels;
  Slide(&Kernels::conv_nhwc, w, x, weights, terms, 2, q);
  q.expect = [=](int64_t offset) {
    return Sum(terms, [=](int64_t i) {
      return Bounded(PixelUnder(w, x, offset, i / w.channels)[i % w.channels]) *
             weights[i * w.filters + offset % w.filters];
    });
  };
}

void DefineDepthwise(const Params& p, Problem& q) {
  const Window w = WindowOf(p, "c");
  const float* x = q.In({w.height, w.width, w.channels});
  const float* weights = q.In({w.size, w.size, w.channels});
  Slide(&Kernels::depthwise, w, x, weights, w.size * w.size, 2, q);
  q.expect = [=](int64_t offset) {
    const int64_t channel = offset % w.channels;
    return Sum(w.size * w.size, [=](int64_t tap) {
      return Bounded(PixelUnder(w, x, offset, tap)[channel]) * weights[tap * w.channels + channel];
    });
  };
}

void DefineSumPool(const Params& p, Problem& q) {
  const Window w = WindowOf(p, "c");
  const float* x = q.In({w.height, w.width, w.channels});
  Slide(&Kernels::sum_pool, w, x, nullptr, w.size * w.size, 1, q);
  q.expect = [=](int64_t offset) {
    return Sum(w.size * w.size,
               [=](int64_t tap) { return PixelUnder(w, x, offset, tap)[offset % w.channels]; });
  };
}

}  // namespace

KERNELGATE_OP(conv_nchw) {
  op.Size("h").Size("w").Size("c").Size("k").Size("window");
  op.Test("h=7 w=4,37 c=1,5 k=1,11 window=1,4").Test("h=3 w=530 c=30 k=2 window=3");
  Define(op, "h=58 w=58 c=64 k=64 window=3", DefineConvNchw);
}

KERNELGATE_OP(conv_fwd) {
  op.Size("h").Size("w").Size("c").Size("k").Size("window");
  op.Test("h=7 w=4,13 c=1,5 k=1,35 window=1,4").Test("h=3 w=4 c=90 k=515 window=3");
  Define(op, "h=32 w=32 c=16 k=64 window=4", DefineConvNhwc);
}

KERNELGATE_OP(conv_depthwise) {
  constexpr char kTimed[] = "h=58 w=58 c=64 window=3";
  op.Size("h").Size("w").Size("c").Size("window");
  op.Test("h=7 w=4,6,9 c=1,16,67 window=1,4").Test(kTimed);
  Define(op, kTimed, DefineDepthwise);
}

KERNELGATE_OP(pool2d_fwd) {
  constexpr char kTimed[] = "h=32 w=32 c=16 window=4";
  op.Size("h").Size("w").Size("c").Size("window");
  op.Test("h=7 w=3,5,9 c=1,16,67 window=1,3").Test(kTimed);
  Define(op, kTimed, DefineSumPool);
}

}  // namespace kernelgate::cpu
