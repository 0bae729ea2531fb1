#include "kernelgate/tools/profiling/run_flags.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_split.h"

namespace kernelgate::profiler {
namespace {

constexpr char kFooter[] =
    R"(The op's own flags, which `profiler describe OP` lists, choose the problem, which then runs with
every variant and peer. Commas give alternatives. With none of those flags, a tier's cases run.

Examples:
  profiler run gemm --tier=full --case='gemm/f16/rc/*' --all-variants
  profiler run --suite=burn
  profiler run layernorm_fwd --dtype=f16,bf16 --m=1024 --n=8192,65536)";

}  // namespace

std::optional<int> ParseRunFlags(const testing::CommandLine& line, RunFlags& flags) {
  Command command("profiler run", "Verifies and times an op.", kFooter);
  command.Text("op", "OP", flags.op, "One of `profiler list`; may be left out with --suite");
  AddSuiteFlag(command, flags.suites);
  command.OneOf("--cache", {"cold", "hot"}, flags.cache, "Where the inputs start (cold)");
  AddTierFlag(command, flags.tier_name,
              "Which cases, if the op's flags give no problem (presubmit)");
  std::vector<std::string> problems;
  command.List("--problem", "WORDS", problems,
               "More of the op's flags, as 'm=8 n=16'; repeat it for problems that form no grid");
  command.Text("--variant", "A,B", flags.variants, "Run each problem with these variants or peers");
  command.Switch("--all-variants", flags.all_variants,
                 "Run each problem with every variant, and compare the default with the best");
  command.OneOf("--format", {"table", "csv", "json", "html"}, flags.format,
                "The format of the output (table)");
  command.Text("--out", "FILE", flags.out, "Write the output here");
  flags.AddTo(command);
  std::vector<std::string> rest;
  command.Others(rest);
  if (const std::optional<int> code = command.Parse(line.arguments)) return code;
  if (!flags.op.empty()) flags.ops = {flags.op};

  std::vector<std::string> parameters;
  for (size_t i = 0; i < rest.size(); ++i) {
    const bool joined = rest[i].find('=') != std::string::npos;
    if (!rest[i].starts_with("--") || (!joined && i + 1 == rest.size())) {
      return testing::ReportError(
          absl::InvalidArgumentError("expected --NAME=VALUE, but got '" + rest[i] + "'"));
    }
    std::string& word = parameters.emplace_back(rest[i].substr(2));
    std::replace(word.begin(), std::find(word.begin(), word.end(), '='), '-', '_');
    if (!joined) word += "=" + rest[++i];
  }
  if (problems.empty() && !parameters.empty()) problems.emplace_back();
  for (const std::string& problem : problems) {
    std::vector<std::string> words = absl::StrSplit(problem, ' ', absl::SkipEmpty());
    words.insert(words.end(), parameters.begin(), parameters.end());
    flags.problems.push_back(std::move(words));
  }
  if (flags.op.empty() && flags.suites.empty()) {
    return testing::ReportError(absl::InvalidArgumentError("an op is required, or --suite"));
  }
  if (!flags.problems.empty() && !flags.suites.empty()) {
    return testing::ReportError(absl::InvalidArgumentError(
        "give --suite or the op's flags, not both; --case=GLOB chooses among a suite's cases"));
  }
  if (flags.problems.empty() && !flags.cache.empty()) {
    return testing::ReportError(absl::InvalidArgumentError(
        "--cache needs a problem given by the op's flags; a gated case declares its own"));
  }
  if (!flags.problems.empty() && !flags.tier_name.empty()) {
    return testing::ReportError(absl::InvalidArgumentError(
        "give --tier or the op's flags, not both; --case=GLOB chooses among a tier's cases"));
  }
  if (flags.all_variants && !flags.variants.empty()) {
    return testing::ReportError(
        absl::InvalidArgumentError("give --variant or --all-variants, not both"));
  }
  return std::nullopt;
}

}  // namespace kernelgate::profiler
