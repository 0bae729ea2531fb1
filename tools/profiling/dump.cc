#include "kernelgate/tools/profiling/dump.h"

#include <cmath>
#include <cstdio>
#include <numeric>
#include <set>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/exit_codes.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/json_writer.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/testing/device/instance.h"
#include "kernelgate/testing/verify/expected.h"
#include "kernelgate/tools/profiling/measure_flags.h"

namespace kernelgate::profiler {
namespace {

using testing::Case;
using testing::Definition;
using Strings = std::vector<std::string>;

constexpr double kMaxDumpedElements = 1 << 18;

struct DumpFlags : testing::RunFlags {
  std::string op;
  std::string values;
  Strings problems;
};

std::vector<Tensor> DumpedTensors(const Definition& definition) {
  std::vector<Tensor> tensors;
  for (const Tensor& tensor : definition.tensors) {
    if (tensor.state().role() != testing::Role::kWorkspace) tensors.push_back(tensor);
  }
  return tensors;
}

bool IsSmall(const Definition& definition) {
  double total = 0;
  for (const Tensor& tensor : DumpedTensors(definition)) {
    total += std::accumulate(tensor.shape().begin(), tensor.shape().end(), 1.0, std::multiplies());
  }
  return total <= kMaxDumpedElements;
}

void AppendInput(const Tensor& input, std::vector<double>& values) {
  std::vector<int64_t> axes(input.shape().size());
  std::iota(axes.begin(), axes.end(), 0);
  const Slice all(input.shape(), axes, Index::Origin(static_cast<int>(axes.size())));
  for (int64_t i = 0; i < all.size(); ++i) values.push_back(input(all[i]).value);
}

void AppendReference(const Definition& definition, const Tensor& output,
                     std::vector<double>& values) {
  const size_t first = values.size();
  values.resize(first + output.state().layout().count);
  for (const testing::Expectation& expectation : definition.expectations) {
    if (&expectation.output.state() != &output.state()) continue;
    const testing::Expected expected =
        ComputeExpected(definition, expectation, testing::Effort::kUnlimited, /*seed=*/0, {});
    for (size_t i = 0; i < expected.numbers.size(); ++i) {
      values[first + expected.numbers[i]] = expected.values[i].value;
    }
  }
  if (definition.layers.empty()) return;
  // With no device, a layer reads the references of those before it.
  testing::TensorState& state = output.state();
  std::vector<double> written(state.span());
  for (int64_t i = 0; i < state.layout().count; ++i) {
    written[state.layout().Offset(i)] = values[first + i];
  }
  state.SetWrittenValues(std::move(written));
  definition.RunHostReferences();
}

// Appends to `values`, unless that is null.
void DescribeTensor(const Definition& definition, const Tensor& tensor, std::vector<double>* values,
                    JsonWriter& json) {
  const testing::TensorState& state = tensor.state();
  json.Field("name", state.name()).Field("dtype", NameOf(state.type()));
  json.Field("shape", state.shape()).Field("strides", state.strides());
  if (values != nullptr && state.is_input()) {
    json.Field("input_at", values->size());
    AppendInput(tensor, *values);
  }
  if (values != nullptr && definition.HasExpectation(state)) {
    json.Field("reference_at", values->size());
    AppendReference(definition, tensor, *values);
  }
}

// A line of JSON, or nothing for a case that is too large to have its values dumped.
absl::StatusOr<std::string> DescribeCase(const Case& each, uint64_t seed,
                                         std::vector<double>* values) {
  const absl::StatusOr<Definition> definition = Define(each);
  if (!absl::IsUnimplemented(definition.status())) KG_RETURN_IF_ERROR(definition.status());
  if (definition.ok() && values != nullptr) {
    if (!IsSmall(*definition)) return "";
    definition->ChooseValues(testing::Pass(), seed);
    definition->RunHostReferences();
  }
  std::string line = ToJsonLine([&](JsonWriter& json) {
    json.Field("id", each.id).Field("op", each.op->name).Field("variant", each.params.variant());
    json.Field("params", [&](JsonWriter&) {
      for (const Params::Entry& entry : each.params.entries())
        std::visit([&](const auto& value) { json.Field(entry.name, value); }, entry.value);
    });
    json.Field("cache", each.cache == Cache::kHot ? "hot" : "cold");
    if (!definition.ok()) {
      json.Field("unsupported", std::string(definition.status().message()));
      return;
    }
    json.Field("flops", definition->flops).Field("bytes", definition->Bytes());
    json.Objects("tensors", DumpedTensors(*definition),
                 [&](const Tensor& tensor) { DescribeTensor(*definition, tensor, values, json); });
  });
  if (definition.ok()) KG_RETURN_IF_ERROR(definition->Check());
  return line;
}

absl::StatusOr<std::vector<Case>> CasesToDump(const testing::OpSpec& op, const DumpFlags& flags) {
  if (flags.problems.empty()) {
    return flags.tier_name.empty() ? KG_CATCH(TestCases(op, /*emulated=*/true))
                                   : KG_CATCH(PerfCases(op, /*emulated=*/false, flags.tier()));
  }
  if (!flags.tier_name.empty())
    return absl::InvalidArgumentError("give --problem or --tier, not both");
  std::vector<Case> cases;
  for (const std::string& problem : flags.problems) {
    KG_ASSIGN_OR_RETURN(
        const std::vector<Case> more,
        KG_CATCH(ExpandCases(op, absl::StrSplit(problem, ' ', absl::SkipEmpty()), Cache::kCold)));
    cases.insert(cases.end(), more.begin(), more.end());
  }
  return cases;
}

absl::Status Dump(const DumpFlags& flags) {
  KG_ASSIGN_OR_RETURN(const auto ops,
                      KG_CATCH(testing::FindOps(testing::RegisteredOps(), {flags.op})));
  KG_ASSIGN_OR_RETURN(std::vector<Case> cases, CasesToDump(*ops.front(), flags));
  KG_ASSIGN_OR_RETURN(cases, KG_CATCH(testing::SelectCases(std::move(cases), flags.globs)));
  std::vector<double> values;
  std::string text;
  for (const Case& each : cases) {
    const absl::StatusOr<std::string> line =
        DescribeCase(each, flags.session().seed, flags.values.empty() ? nullptr : &values);
    if (!line.ok()) return absl::UnknownError(absl::StrCat(each.id, ": ", line.status().message()));
    text += *line;
  }
  if (!flags.values.empty()) {
    KG_RETURN_IF_ERROR(WriteFileAtomically(
        UsersPath(flags.values),
        {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)}));
  }
  std::fputs(text.c_str(), stdout);
  return absl::OkStatus();
}

}  // namespace

int DumpMain(const testing::CommandLine& line) {
  DumpFlags flags;
  Command command("profiler dump",
                  "Prints an op's cases, a line of JSON each: parameters, tensors and work.",
                  "Example:\n  profiler dump softmax --values=softmax.f64");
  command.RequiredText("op", "OP", flags.op, "One of `profiler list`");
  AddTierFlag(command, flags.tier_name, "This tier's cases on a GPU, in place of the Test cases");
  command.List("--problem", "WORDS", flags.problems,
               "This problem, as 'm=8 n=16', in place of the Test cases; may be repeated");
  AddCaseFlag(command, flags.globs);
  command.Text("--values", "FILE", flags.values,
               "Only cases of up to 2^18 elements; write their inputs and reference values here");
  if (const std::optional<int> code = command.Parse(line.arguments)) return *code;
  const absl::Status status = Dump(flags);
  return status.ok() ? kExitPass : testing::ReportError(status);
}

}  // namespace kernelgate::profiler
