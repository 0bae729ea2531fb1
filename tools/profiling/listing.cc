#include "kernelgate/tools/profiling/listing.h"

#include <cstdio>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernelgate/common/exit_codes.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/table.h"
#include "kernelgate/testing/spec/cases.h"
#include "kernelgate/testing/spec/suites.h"

namespace kernelgate::profiler {
namespace {

using testing::Case;
using testing::OpSpec;
using testing::Parameter;

std::string ValuesOf(const Parameter& parameter) {
  if (parameter.kind == Parameter::Kind::kChoice) return absl::StrJoin(parameter.choices, ", ");
  if (parameter.kind == Parameter::Kind::kList) return "list, as 2x8x128";
  return parameter.kind == Parameter::Kind::kSize ? "whole number" : "number";
}

std::string DefaultOf(const Parameter& parameter) {
  if (parameter.kind == Parameter::Kind::kChoice) return "each";
  if (!parameter.fallback) return "required";
  const std::string text = testing::ToString(*parameter.fallback);
  return text.empty() ? "none" : text;
}

absl::StatusOr<std::string> ListSuites(const std::vector<std::string>& suites) {
  KG_ASSIGN_OR_RETURN(
      const auto ops,
      KG_CATCH(testing::Select(testing::RegisteredOps(), {.suites = suites}, /*emulated=*/false)));
  Table table = {{{"op"}, {"case"}}, {}};
  for (const Case& each : AllCases(ops)) table.rows.push_back({each.op->name, each.id});
  return FormatTable(table);
}

absl::StatusOr<std::string> List(const testing::RunFlags& flags) {
  if (!flags.suites.empty()) return ListSuites(flags.suites);
  KG_ASSIGN_OR_RETURN(const auto ops, KG_CATCH(testing::FindOps(testing::RegisteredOps(), {})));
  Table table = {{{"op"}, {"cases", Align::kRight}, {"computes"}, {"suites"}}, {}};
  for (const OpSpec* op : ops) {
    std::string count;
    if (!flags.tier_name.empty()) {
      KG_ASSIGN_OR_RETURN(const auto cases,
                          KG_CATCH(PerfCases(*op, /*emulated=*/false, flags.tier())));
      count = absl::StrCat(cases.size());
    }
    table.rows.push_back({op->name, count, op->doc.substr(0, op->doc.find(". ")),
                          absl::StrJoin(testing::SuitesOf(*op), ", ")});
  }
  return FormatTable(table);
}

absl::StatusOr<std::string> Describe(const std::string& name, testing::Tier tier) {
  KG_ASSIGN_OR_RETURN(const auto ops, KG_CATCH(testing::FindOps(testing::RegisteredOps(), {name})));
  const OpSpec& op = *ops.front();
  Table flags = {{{"flag"}, {"values"}, {"default"}, {"meaning"}}, {}};
  for (const Parameter& parameter : op.parameters) {
    flags.rows.push_back(
        {"--" + parameter.name, ValuesOf(parameter), DefaultOf(parameter), parameter.help});
  }
  std::string text = absl::StrCat(op.name, ": ", op.doc, "\n\n", FormatTable(flags),
                                  "\nVariants: ", absl::StrJoin(op.variants, ", "), "\n");
  if (!op.peers.empty()) absl::StrAppend(&text, "Peers: ", absl::StrJoin(op.peers, ", "), "\n");
  for (const bool emulated : {false, true}) {
    KG_ASSIGN_OR_RETURN(const std::vector<Case> tests, KG_CATCH(testing::TestCases(op, emulated)));
    KG_ASSIGN_OR_RETURN(
        const std::vector<Case> gated,
        KG_CATCH(testing::PerfCases(op, emulated, emulated ? testing::Tier::kPresubmit : tier)));
    absl::StrAppend(&text, "\nOn ", emulated ? "the emulator" : "a GPU", ", ", tests.size(),
                    " cases are checked, and these are ", emulated ? "counted" : "timed", ":\n");
    for (const Case& each : gated) absl::StrAppend(&text, "  ", each.id, "\n");
  }
  return text;
}

int Print(const absl::StatusOr<std::string>& text) {
  if (!text.ok()) return testing::ReportError(text.status());
  std::fputs(text->c_str(), stdout);
  return kExitPass;
}

}  // namespace

int ListMain(const testing::CommandLine& line) {
  testing::RunFlags flags;
  Command command("profiler list", "Names the ops.", "Example:\n  profiler list --tier=full");
  AddTierFlag(command, flags.tier_name, "Also count this tier's cases on a GPU");
  AddSuiteFlag(command, flags.suites, "List this suite's cases on a GPU, not the ops");
  if (const std::optional<int> code = command.Parse(line.arguments)) return *code;
  return Print(List(flags));
}

int DescribeMain(const testing::CommandLine& line) {
  testing::RunFlags flags;
  std::string op;
  Command command("profiler describe", "Shows an op's parameters, variants and cases.",
                  "Example:\n  profiler describe gemm --tier=full");
  command.RequiredText("op", "OP", op, "One of `profiler list`");
  AddTierFlag(command, flags.tier_name, "Which cases to list for a GPU (presubmit)");
  if (const std::optional<int> code = command.Parse(line.arguments)) return *code;
  return Print(Describe(op, flags.tier()));
}

}  // namespace kernelgate::profiler
