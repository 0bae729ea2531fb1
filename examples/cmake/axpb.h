#pragma once

#include "kernelgate/runtime/launch.h"

// y[i] = a * x[i] + b.
kernelgate::LaunchStatus Axpb(float a, const float* x, float b, float* y, int n,
                              kernelgate::Stream stream);
