#include <map>
#include <memory>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/proto_json.h"
#include "kernelgate/perf_gates/reports/render.h"
#include "kernelgate/perf_gates/runner/publish.h"
#include "kernelgate/perf_gates/verdict/conclude.h"
#include "kernelgate/tools/cli/commands.h"

namespace kernelgate::perf_gates {
namespace {

constexpr char kFormatNames[] = "terminal, markdown, job-summary, annotations, junit, json or csv";

constexpr char kExamples[] = R"(Examples:
  kernelgate report out/report.json
  kernelgate report out/report.json --format job-summary >> "$GITHUB_STEP_SUMMARY"

Exits with 0 whatever the verdict, unless --exit-code is given.)";

struct Flags {
  std::string path;
  std::string format = "terminal";
  bool exit_code = false;
};

absl::StatusOr<int> Run(const Flags& flags) {
  const std::map<std::string, Format> formats = {{"terminal", Format::kTerminal},
                                                 {"markdown", Format::kMarkdown},
                                                 {"job-summary", Format::kJobSummary},
                                                 {"annotations", Format::kWorkflowCommands},
                                                 {"junit", Format::kJunit},
                                                 {"json", Format::kJson},
                                                 {"csv", Format::kCsv}};
  if (!formats.contains(flags.format)) {
    return absl::InvalidArgumentError(
        absl::StrCat("--format=", flags.format, " is not ", kFormatNames));
  }
  KG_ASSIGN_OR_RETURN(const std::string json, ReadFile(flags.path));
  Report report;
  if (const absl::Status status = FromVersionedJson(json, kReportVersion, report); !status.ok()) {
    return absl::InvalidArgumentError(absl::StrCat(flags.path, ": ", status.message()));
  }
  KG_RETURN_IF_ERROR(WriteOutput("-", Render(report, formats.at(flags.format))));
  return flags.exit_code ? ExitCodeOf(report) : 0;
}

}  // namespace

void AddReport(Command& parent) {
  auto flags = std::make_shared<Flags>();
  Command command =
      parent.Subcommand("report", "Print a stored report in another format", kExamples, [flags] {
        const absl::StatusOr<int> code = Run(*flags);
        return code.ok() ? *code : PublishError(code.status());
      });
  command.RequiredText("report", "FILE", flags->path, "What --json or --out wrote");
  command.Text("--format", "NAME", flags->format, kFormatNames);
  command.Switch("--exit-code", flags->exit_code, "Exit as the gate that made the report did");
}

}  // namespace kernelgate::perf_gates
