// Public. This is the one header that an op needs. `op` is an Op of op_spec.h, which declares
// parameters and cases, and `q` is a Problem of problem.h, which defines one case.
//
//   KERNELGATE_OP(row_scale) {
//     op.Types({kF32, kF16}).Size("rows").Size("cols");
//     op.Test("rows=1,5 cols=1,63,64,1000").Perf("rows=8192 cols=4096");
//     op.Define([](const Params& p, Problem& q) { ... });
//   }
//
// Cases are written as name=value words. Commas give alternatives and every combination is a case;
// a choice that is left out takes each of its values; a list is written 2x8x128.

#ifndef KERNELGATE_TESTING_OP_H_
#define KERNELGATE_TESTING_OP_H_

#include "kernelgate/testing/bounded.h"
#include "kernelgate/testing/op_spec.h"
#include "kernelgate/testing/params.h"
#include "kernelgate/testing/problem.h"
#include "kernelgate/testing/tensor.h"

#endif  // KERNELGATE_TESTING_OP_H_
