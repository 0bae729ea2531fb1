#include "kernelgate/cpu/results.h"

#include <unistd.h>

#include <array>
#include <ctime>
#include <utility>

#include "kernelgate/common/json_writer.h"
#include "kernelgate/common/table.h"
#include "kernelgate/common/units.h"

namespace kernelgate::cpu {
namespace {

#ifdef __clang__
constexpr char kCompiler[] = "clang " __clang_version__;
#else
constexpr char kCompiler[] = "g++ " __VERSION__;
#endif

void WriteEnvironment(const Results& results, JsonWriter& json) {
  const Machine& machine = results.machine;
  char host[256] = {};
  gethostname(host, sizeof(host) - 1);
  char date[32];
  const std::time_t now = std::time(nullptr);
  std::strftime(date, sizeof(date), "%Y-%m-%dT%H:%M:%SZ", std::gmtime(&now));
  json.Field("environment", [&](JsonWriter&) {
    json.Field("device", [&](JsonWriter&) {
      json.Field("key", machine.Key()).Field("backend", "cpu").Field("architecture", machine.isa);
      json.Field("product", machine.processor.model).Field("compute_units", machine.threads);
    });
    json.Field("commit", results.commit).Field("host", host).Field("compiler", kCompiler);
    json.Field("tag", results.tag).Field("date", date);
  });
}

std::pair<std::string, std::string> StatusAndMessage(const CaseResult& result,
                                                     const Processor& processor) {
  if (result.status == CaseResult::kNotRun) return {"NOT_RUN", ""};
  if (result.status == CaseResult::kUnsupported) return {"UNSUPPORTED", kNoVectors};
  if (!result.timing.verdict.failure.empty()) return {"WRONG", result.timing.verdict.failure};
  if (processor.emulator.empty()) return {"OK", ""};
  return {"BAD_ENVIRONMENT", "the output is right, but the time is an emulator's (" +
                                 processor.emulator + "), which is never a result"};
}

void WriteCase(const CaseResult& result, const Processor& processor, JsonWriter& json) {
  const auto [status, message] = StatusAndMessage(result, processor);
  const testing::Case& perf_case = result.perf_case;
  json.Field("id", perf_case.id).Field("op", perf_case.op->name);
  json.Field("variant", perf_case.params.variant()).Field("peer", perf_case.peer);
  json.Field("status", status).Field("message", message);
  json.Field("samples_ns", result.timing.samples_ns).Field("cache", "HOT");
  json.Field("flops", result.flops).Field("bytes", result.bytes);
  const testing::Errors& errors = result.timing.verdict.errors;
  if (errors.checked == 0) return;
  json.Field("verification", [&](JsonWriter&) {
    json.Field("elements_checked", errors.checked).Field("max_abs_error", errors.max_abs);
    json.Field("max_error_over_bound", errors.max_over_bound);
  });
}

void WriteOpPlan(const testing::SelectedOp& selected, JsonWriter& json) {
  std::vector<std::string> ids;
  for (const testing::Case& each : selected.cases) {
    if (!each.peer) ids.push_back(each.id);
  }
  // With the label, a report's commands name the op's own perf test.
  json.Field("name", selected.op->name).Field("label", "//cpu:" + selected.op->name);
  json.Field("case_ids", ids);
}

std::vector<std::string> TableRow(const CaseResult& result) {
  const std::string& id = result.perf_case.id;
  const auto& [verdict, samples] = result.timing;
  if (result.status == CaseResult::kUnsupported) {
    return {id, "", "", "", std::string("unsupported: ") + kNoVectors};
  }
  if (!verdict.failure.empty()) return {id, "", "", "", "WRONG: " + verdict.failure};
  const double median = samples[samples.size() / 2];
  return {id, FormatDuration(median), FormatSignificant(result.flops / median),
          FormatGigabytesPerSecond(result.bytes, median)};
}

}  // namespace

std::string PlanJson(const Results& planned) {
  const auto device = [&](JsonWriter& json) {
    WriteEnvironment(planned, json);
    json.Objects("ops", planned.ops, [&](const auto& each) { WriteOpPlan(each, json); });
  };
  return ToJsonLine([&](JsonWriter& json) { json.Field("devices", std::array{device}); });
}

std::string ResultsJson(const Results& results) {
  std::vector<std::string> whole_ops;
  for (const testing::SelectedOp& each : results.ops) {
    if (each.whole) whole_ops.push_back(each.op->name);
  }
  return ToJsonLine([&](JsonWriter& json) {
    json.Field("kernelgate_results_version", 1);
    WriteEnvironment(results, json);
    json.Objects("cases", results.cases,
                 [&](const CaseResult& each) { WriteCase(each, results.machine.processor, json); });
    json.Field("complete", results.complete).Field("whole_ops", whole_ops);
  });
}

std::string ResultsTable(const Results& results) {
  Table table = {{{"case"},
                  {"time", Align::kRight},
                  {"GFLOP/s", Align::kRight},
                  {"GB/s", Align::kRight},
                  {"status"}},
                 {}};
  for (const CaseResult& each : results.cases) table.rows.push_back(TableRow(each));
  return FormatTable(table);
}

}  // namespace kernelgate::cpu
