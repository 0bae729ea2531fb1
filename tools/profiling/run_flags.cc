#include "kernelgate/tools/profiling/run_flags.h"

#include <algorithm>

namespace kernelgate::profiler {
namespace {

constexpr char kFooter[] =
    R"(The op's own flags, which `profiler describe OP` lists, choose the problem, and --variant=NAME
the variants. Commas give alternatives. With none of these, the op's gated cases run.

Example:
  profiler run layernorm_fwd --dtype=f16,bf16 --m=1024 --n=8192,65536)";

}  // namespace

std::optional<int> ParseRunFlags(const testing::CommandLine& line, RunFlags& flags) {
  perf_gates::Command command("profiler run", "Verifies and times an op.", kFooter);
  command.RequiredText("op", "OP", flags.op, "One of `profiler list`");
  command.OneOf("--cache", {"cold", "hot"}, flags.cache, "Where the inputs start (cold)");
  command.OneOf("--verify", {"timed", "all", "off"}, flags.verify,
                "Check the timed calls, every pass of the op too, or nothing (timed)");
  command.OneOf("--format", {"table", "csv", "json"}, flags.format, "Of the output (table)");
  command.Text("--out", "FILE", flags.out, "Write the output here");
  flags.AddTagTo(command);
  flags.AddTo(command);
  std::vector<std::string> rest;
  command.Others(rest);
  if (const std::optional<int> code = command.Parse(line.arguments)) return code;

  for (size_t i = 0; i < rest.size(); ++i) {
    const bool joined = rest[i].find('=') != std::string::npos;
    if (!rest[i].starts_with("--") || (!joined && i + 1 == rest.size())) {
      return testing::ReportError(
          absl::InvalidArgumentError("expected --NAME=VALUE, but got '" + rest[i] + "'"));
    }
    std::string& word = flags.parameters.emplace_back(rest[i].substr(2));
    std::replace(word.begin(), std::find(word.begin(), word.end(), '='), '-', '_');
    if (!joined) word += "=" + rest[++i];
  }
  if (flags.parameters.empty() && !flags.cache.empty()) {
    return testing::ReportError(absl::InvalidArgumentError(
        "--cache needs a problem given by the op's flags; a gated case declares its own"));
  }
  return std::nullopt;
}

}  // namespace kernelgate::profiler
