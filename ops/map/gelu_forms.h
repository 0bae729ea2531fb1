// Lists the three ways to compute GELU, with the reference for the error function of each.
#ifndef KERNELGATE_OPS_MAP_GELU_FORMS_H_
#define KERNELGATE_OPS_MAP_GELU_FORMS_H_

#include "kernelgate/kernels/map/map.h"
#include "kernelgate/testing/op.h"

namespace kernelgate::ops {

// Declares dtype, form and shape.
void DeclareGelu(Op& op);

struct GeluForm {
  const char* name;
  kernels::MapFunction forward;
  kernels::MapFunction gradient;
  // The unfused variant launches this erf as a step of its own.
  kernels::MapFunction erf;

  static const GeluForm& Of(const Params& p);

  // Both allow for the kernel's approximation.
  Bounded Erf(Bounded z) const;
  Bounded ErfSlope(Bounded z) const;
};

}  // namespace kernelgate::ops

#endif  // KERNELGATE_OPS_MAP_GELU_FORMS_H_
