// Holds the layers that work on whole rows of packed matrices. They take f32 or f16, and compute in
// f32.
#ifndef KERNELGATE_KERNELS_LAYERS_ROWWISE_H_
#define KERNELGATE_KERNELS_LAYERS_ROWWISE_H_

#include <cstdint>

#include "kernelgate/kernels/norm/layernorm.h"
#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels::layers {

struct Rows {
  DType type = kF16;
  int64_t m = 0;
  int64_t n = 0;
};

// ShortLayerNorm() replaces LayerNormForward() where only latency counts: a few hundred packed rows
// of whole vectors, up to this long. It always writes the statistics.
inline constexpr int kMaxShortRowBytes = 2048;
LaunchStatus ShortLayerNorm(const LayerNormArgs& args, Stream stream);

// Computes the mean of -log softmax(logits)[label] over a few short rows, and its gradient. A label
// that is out of range makes the loss NaN.
LaunchStatus CrossEntropy(Rows rows, const void* logits, const int32_t* labels, float* loss,
                          void* gradient, Stream stream);

// Says which row of a table goes with row i. That is ids[i], or i / repeat if there are no ids.
struct Lookup {
  const int32_t* ids = nullptr;
  int repeat = 1;
  int64_t table_rows = 0;
};

// y[i] = factor * (table[lookup of i] + positions[i / lookup.repeat]). `positions` may be null. An
// id that is no row gives NaN. Rows are whole vectors.
LaunchStatus Embed(Rows rows, Lookup lookup, const void* table, const void* positions, float factor,
                   void* y, Stream stream);

// Each row of `table` becomes factor times the sum of the rows of dy that go with it, added in
// order. An id that is no row is left out. Rows are whole vectors.
LaunchStatus EmbedGradient(Rows rows, Lookup lookup, const void* dy, float factor, void* table,
                           Stream stream);

}  // namespace kernelgate::kernels::layers

#endif  // KERNELGATE_KERNELS_LAYERS_ROWWISE_H_
