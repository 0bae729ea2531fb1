// The function behind each Format.

#ifndef KERNELGATE_PERF_GATES_REPORTS_RENDERERS_H_
#define KERNELGATE_PERF_GATES_REPORTS_RENDERERS_H_

#include <cstddef>
#include <string>

#include "kernelgate/perf_gates/proto/report.pb.h"

namespace kernelgate::perf_gates {

std::string RenderTerminal(const Report& report);
// Leaves out the least important cases until it fits.
std::string RenderMarkdown(const Report& report, size_t max_bytes);
std::string RenderJunit(const Report& report);
std::string RenderCsv(const Report& report);
std::string RenderWorkflowCommands(const Report& report);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_REPORTS_RENDERERS_H_
