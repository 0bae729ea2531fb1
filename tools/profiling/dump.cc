#include "kernelgate/tools/profiling/dump.h"

#include <cmath>
#include <cstdio>
#include <numeric>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/exit_codes.h"
#include "kernelgate/common/files.h"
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

std::string Quoted(const std::string& text) {
  std::string quoted = "\"";
  for (const unsigned char c : text) {
    quoted += c == '"' || c == '\\' || c < ' ' ? absl::StrFormat("\\u%04x", c)
                                               : std::string(1, static_cast<char>(c));
  }
  return quoted + '"';
}

template <class Items>
std::string Array(const Items& items) {
  return absl::StrCat("[", absl::StrJoin(items, ", "), "]");
}

class Object {
 public:
  Object& Add(const std::string& name, const std::string& json) {
    fields_.push_back(absl::StrCat(Quoted(name), ": ", json));
    return *this;
  }
  std::string Json() const { return absl::StrCat("{", absl::StrJoin(fields_, ", "), "}"); }

 private:
  Strings fields_;
};

std::string Real(double value) { return absl::StrFormat("%.16e", value); }

std::string ToJson(const Params::Value& value) {
  if (const auto* size = std::get_if<int64_t>(&value)) return absl::StrCat(*size);
  if (const auto* real = std::get_if<double>(&value)) return Real(*real);
  if (const auto* list = std::get_if<Shape>(&value)) return Array(*list);
  return Quoted(std::get<std::string>(value));
}

bool IsSmall(const Definition& definition) {
  double total = 0;
  for (const Tensor& tensor : definition.tensors) {
    if (tensor.state().role() == testing::Role::kWorkspace) continue;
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
std::string DescribeTensors(const Definition& definition, std::vector<double>* values) {
  Strings tensors;
  for (const Tensor& tensor : definition.tensors) {
    const testing::TensorState& state = tensor.state();
    if (state.role() == testing::Role::kWorkspace) continue;
    Object object;
    object.Add("name", Quoted(state.name())).Add("dtype", Quoted(NameOf(state.type())));
    object.Add("shape", Array(state.shape())).Add("strides", Array(state.strides()));
    if (values != nullptr && state.is_input()) {
      object.Add("input_at", absl::StrCat(values->size()));
      AppendInput(tensor, *values);
    }
    if (values != nullptr && definition.HasExpectation(state)) {
      object.Add("reference_at", absl::StrCat(values->size()));
      AppendReference(definition, tensor, *values);
    }
    tensors.push_back(object.Json());
  }
  return Array(tensors);
}

// A line of JSON, or nothing for a case that is too large to have its values dumped.
absl::StatusOr<std::string> DescribeCase(const Case& each, uint64_t seed,
                                         std::vector<double>* values) {
  Object params, object;
  for (const Params::Entry& entry : each.params.entries())
    params.Add(entry.name, ToJson(entry.value));
  object.Add("id", Quoted(each.id)).Add("op", Quoted(each.op->name));
  object.Add("variant", Quoted(each.params.variant())).Add("params", params.Json());
  object.Add("cache", Quoted(each.cache == Cache::kHot ? "hot" : "cold"));
  const absl::StatusOr<Definition> definition = Define(each);
  if (absl::IsUnimplemented(definition.status())) {
    return object.Add("unsupported", Quoted(std::string(definition.status().message()))).Json() +
           "\n";
  }
  KG_RETURN_IF_ERROR(definition.status());
  if (values != nullptr) {
    if (!IsSmall(*definition)) return "";
    definition->ChooseValues(testing::Pass(), seed);
    definition->RunHostReferences();
  }
  object.Add("flops", Real(definition->flops)).Add("bytes", Real(definition->Bytes()));
  object.Add("tensors", DescribeTensors(*definition, values));
  KG_RETURN_IF_ERROR(definition->Check());
  return object.Json() + "\n";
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
