// Writes a Report for people and for other programs. docs/formats.md describes each format.

#ifndef KERNELGATE_PERF_GATES_REPORTS_RENDER_H_
#define KERNELGATE_PERF_GATES_REPORTS_RENDER_H_

#include <string>

#include "kernelgate/perf_gates/proto/report.pb.h"

namespace kernelgate::perf_gates {

enum class Format {
  kTerminal,
  kMarkdown,    // fits a GitHub comment
  kJobSummary,  // the same Markdown, cut only where it passes a GitHub job summary's limit
  kJunit,
  kJson,
  kCsv,
  kWorkflowCommands,  // GitHub Actions annotations, for a step's standard output
};

// Keeps the order of the report's cases, which is worst first. Any bytes in the report stay text.
std::string Render(const Report& report, Format format);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_REPORTS_RENDER_H_
