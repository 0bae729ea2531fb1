#include "kernelgate/perf_gates/reports/render.h"

#include "kernelgate/perf_gates/io/proto_json.h"
#include "kernelgate/perf_gates/reports/renderers.h"

namespace kernelgate::perf_gates {
namespace {

// GitHub takes 65,536 characters in a comment and 1 MiB in a job summary. A character is at least
// one byte, and the rest is room for what the poster adds.
constexpr size_t kCommentBytes = 64'000;
constexpr size_t kJobSummaryBytes = 1'000'000;

}  // namespace

std::string Render(const Report& report, Format format) {
  switch (format) {
    case Format::kTerminal:
      return RenderTerminal(report);
    case Format::kMarkdown:
      return RenderMarkdown(report, kCommentBytes);
    case Format::kJobSummary:
      return RenderMarkdown(report, kJobSummaryBytes);
    case Format::kJunit:
      return RenderJunit(report);
    case Format::kCsv:
      return RenderCsv(report);
    case Format::kWorkflowCommands:
      return RenderWorkflowCommands(report);
    case Format::kJson:
      break;
  }
  return ToJson(report);
}

}  // namespace kernelgate::perf_gates
