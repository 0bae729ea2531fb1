#include "kernelgate/python/binding/c_api.h"

#include <algorithm>
#include <cstdio>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/cpu/machine.h"
#include "kernelgate/perf_gates/io/results_io.h"
#include "kernelgate/python/binding/case_runner.h"
#include "kernelgate/testing/spec/selection.h"
#include "kernelgate/testing/timing/environment.h"
#include "kernelgate/testing/timing/results_file.h"

namespace kernelgate::python {
namespace {

struct State {
  std::string message;
  std::unique_ptr<CaseRunner> runner;
  Environment environment;
  std::vector<TensorSpec> tensors;
  std::string running_id;

  std::vector<testing::OpSpec> ops;
  std::map<std::string, std::vector<std::string>> ids_by_op;
  std::vector<testing::SelectedOp> selected;
  // Gives each selected case's place in the file.
  std::map<std::string, int> numbers;
  std::optional<testing::ResultsFile> file;
  CaseResult planned;
  std::optional<CaseResult> measured;
};

// It is never destroyed, since the device's runtime may be gone before it.
State& TheState() {
  static auto& state = *new State;
  return state;
}

// The checks' advice is worded for C++.
int Report(CaseResult::Status status, std::string_view message) {
  TheState().message = absl::StrReplaceAll(
      message, {{"Nondeterministic()", "deterministic=False"}, {" outside Setup", ""}});
  return status;
}

int Report(const absl::Status& status) {
  return Report(testing::ResultStatus(status), status.message());
}

absl::Status Open(const KgOptions& options) {
  KG_ASSIGN_OR_RETURN(auto devices, testing::ChooseDevices(absl::StrCat(options.ordinal)));
  runtime::DeviceInfo& device = devices.front();
  device.compiler = options.framework;
  if (device.backend == "cpu") {
    const cpu::Machine machine = {cpu::ThisProcessor(), options.isa, options.threads};
    device.key = machine.Key();
    device.architecture = machine.isa;
    device.product = machine.processor.model;
    device.compute_units = machine.threads;
  }
  State& state = TheState() = {};
  state.environment = testing::DescribeEnvironment(device, options.tag);
  state.runner = std::make_unique<CaseRunner>(
      device,
      testing::SessionOptions{.seed = options.seed, .timeout_seconds = options.timeout_seconds},
      [&state, terminal = options.terminal](const std::string& hang) {
        const std::string message = absl::StrReplaceAll(hang, {{"--", "--kernelgate-"}});
        dprintf(terminal, "\nkernelgate: %s: %s\n", state.running_id.c_str(), message.c_str());
        if (state.file) state.file->Fail(message);
      });
  return absl::OkStatus();
}

absl::Status SelectCases(const testing::Selection& selection) {
  State& state = TheState();
  for (const auto& [name, ids] : state.ids_by_op) {
    state.ops.push_back({.name = name, .label = "", .define = [](const Params&, Problem&) {}});
  }
  const auto cases_of = [&](const testing::OpSpec& op) {
    std::vector<testing::Case> cases;
    for (const std::string& id : state.ids_by_op.at(op.name)) {
      cases.push_back({&op, id, Params(op.name, {}, op.variants.front())});
    }
    return cases;
  };
  KG_ASSIGN_OR_RETURN(state.selected,
                      KG_CATCH(Select(state.ops, selection, /*emulated=*/false, cases_of)));
  for (const testing::Case& each : AllCases(state.selected)) {
    state.numbers.emplace(each.id, static_cast<int>(state.numbers.size()));
  }
  return absl::OkStatus();
}

}  // namespace

// With C linkage, these are the functions that the header declares outside the namespace.
extern "C" {

const char* kg_message() { return TheState().message.c_str(); }

int kg_open(const KgOptions* options) { return Report(Open(*options)); }

const char* kg_device_key() { return TheState().runner->device().key.c_str(); }

void kg_clear_tensors() { TheState().tensors.clear(); }

void kg_add_tensor(const KgTensor* tensor) { TheState().tensors.push_back(SpecOf(*tensor)); }

int kg_fill(int tensor, void* memory) {
  return Report(TheState().runner->op().Fill(tensor, memory));
}

int kg_test(const KgCase* test_case) {
  State& state = TheState();
  state.running_id = test_case->id;
  PythonOp op(*test_case, state.tensors);
  return Report(state.runner->Test(op));
}

int kg_record(const KgCase* test_case) {
  State& state = TheState();
  PythonOp op(*test_case, state.tensors);
  return Report(state.runner->Record(op));
}

void kg_add_case(const char* op, const char* id) { TheState().ids_by_op[op].emplace_back(id); }

int kg_select(const char* ops, const char* globs, const char* cases_file) {
  return Report(SelectCases({.ops = absl::StrSplit(ops, '\n', absl::SkipEmpty()),
                             .globs = absl::StrSplit(globs, '\n', absl::SkipEmpty()),
                             .cases_file = cases_file}));
}

int kg_is_selected(const char* id) { return int{TheState().numbers.contains(id)}; }

int kg_write_plan(const char* path) {
  Plan plan;
  plan.set_origin(PYTEST);
  Plan::DevicePlan& device = *plan.add_devices();
  *device.mutable_environment() = TheState().environment;
  for (const testing::SelectedOp& selected : TheState().selected) {
    Plan::OpPlan& op = *device.add_ops();
    op.set_name(selected.op->name);
    for (const testing::Case& each : selected.cases) op.add_case_ids(each.id);
  }
  return Report(perf_gates::WritePlan(path, plan));
}

int kg_begin_results(const char* path, int whole) {
  State& state = TheState();
  Results planned;
  planned.set_origin(PYTEST);
  *planned.mutable_environment() = state.environment;
  for (const testing::SelectedOp& selected : state.selected) {
    if (whole != 0 && selected.whole) planned.add_whole_ops(selected.op->name);
    for (const testing::Case& each : selected.cases) *planned.add_cases() = PlannedResult(each);
  }
  const absl::Status written = state.file.emplace(path, std::move(planned)).Write();
  return Report(written.ok() ? state.runner->TakeDevice(Stream()) : written);
}

void kg_begin_case(const char* id) {
  State& state = TheState();
  const int number = state.numbers.at(id);
  state.running_id = id;
  state.planned = state.file->results().cases(number);
  state.measured.reset();
  state.file->Begin(number);
}

int kg_measure(const KgCase* test_case) {
  State& state = TheState();
  PythonOp op(*test_case, state.tensors);
  absl::StatusOr<CaseResult> result = state.runner->Measure(op);
  if (!result.ok()) return Report(result.status());
  result->set_op(state.planned.op());
  state.measured = *std::move(result);
  return Report(state.measured->status(), state.measured->message());
}

void kg_end_case(int status, const char* message) {
  State& state = TheState();
  CaseResult result =
      state.measured && state.measured->status() == status ? *state.measured : state.planned;
  result.set_status(static_cast<CaseResult::Status>(status));
  if (status != CaseResult::OK || !state.measured) result.set_message(message);
  state.file->End(result);
}

int kg_end_results() { return Report(TheState().file->Complete()); }
}

}  // namespace kernelgate::python
