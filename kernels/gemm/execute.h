// Convolutions call these versions of QueryGemmWorkspace() and Gemm(), which take im2col operands.
#ifndef KERNELGATE_KERNELS_GEMM_EXECUTE_H_
#define KERNELGATE_KERNELS_GEMM_EXECUTE_H_

#include <cstdint>
#include <vector>

#include "kernelgate/kernels/gemm/gemm.h"
#include "kernelgate/kernels/gemm/params.h"
#include "kernelgate/kernels/gemm/plan.h"

namespace kernelgate::kernels::gemm {

Device CurrentDevice();
LaunchStatus CheckWorkspace(const GemmOptions& options);

LaunchStatus QueryWorkspace(std::vector<Problem> groups, GemmOptions options,
                            int64_t& workspace_bytes);
LaunchStatus Execute(std::vector<Problem> groups, const GemmOptions& options, Stream stream);

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_EXECUTE_H_
