// Holds the definitions that the pools of two and of three spatial axes share.
#ifndef KERNELGATE_OPS_POOL_DEFINE_H_
#define KERNELGATE_OPS_POOL_DEFINE_H_

#include "kernelgate/testing/op.h"

namespace kernelgate::ops {

// The choice `mode` is max, argmax (the maximum and its index), mean or sum.
void DefinePoolForward(Op& op, int axes);
void DefineMaxPoolBackward(Op& op, int axes);
void DefineAvgPoolBackward(Op& op, int axes);

}  // namespace kernelgate::ops

#endif  // KERNELGATE_OPS_POOL_DEFINE_H_
