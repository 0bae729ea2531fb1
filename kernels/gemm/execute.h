// Gemm() and MeasureGemm() for problems that may have windows, which is what convolutions call.
#ifndef KERNELGATE_KERNELS_GEMM_EXECUTE_H_
#define KERNELGATE_KERNELS_GEMM_EXECUTE_H_

#include <cstdint>
#include <vector>

#include "kernelgate/kernels/gemm/gemm.h"
#include "kernelgate/kernels/gemm/job.h"

namespace kernelgate::kernels::gemm {

LaunchStatus Measure(std::vector<Problem> groups, GemmOptions options, int64_t& workspace_bytes);
LaunchStatus Execute(std::vector<Problem> groups, const GemmOptions& options, Stream stream);

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_EXECUTE_H_
