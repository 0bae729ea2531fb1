#include "kernelgate/perf_gates/readers/read_results.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/perf_gates/io/results_io.h"
#include "kernelgate/perf_gates/readers/decode.h"
#include "kernelgate/perf_gates/readers/failure_words.h"
#include "kernelgate/perf_gates/readers/fields.h"
#include "kernelgate/perf_gates/readers/file_limits.h"
#include "kernelgate/perf_gates/readers/formats.h"
#include "kernelgate/perf_gates/readers/results_builder.h"

namespace kernelgate::perf_gates {
namespace {

absl::StatusOr<Results> ReadOwnFormat(StringView json) {
  KG_ASSIGN_OR_RETURN(Results results, ParseResultsJson(json));
  absl::flat_hash_set<StringView> ids;
  for (CaseResult& result : *results.mutable_cases()) {
    KG_RETURN_IF_ERROR(CheckCaseLimits(results.cases_size(), result.id()));
    if (result.id().empty()) return absl::InvalidArgumentError("a case has no id");
    if (!ids.insert(result.id()).second) {
      return absl::InvalidArgumentError(
          absl::StrCat("case ", Quoted(result.id()), " is listed twice"));
    }
    for (const double sample : result.samples_ns()) {
      if (const auto why = ImpossibleTime(sample)) {
        FailCase(result, CaseResult::ERROR, *why);
        result.clear_samples_ns();
        break;
      }
    }
  }
  return results;
}

absl::StatusOr<Results> RequireCases(absl::StatusOr<Results> results) {
  if (results.ok() && results->cases().empty())
    return absl::InvalidArgumentError("it lists no benchmark");
  return results;
}

// A project's build declares only ops and Google Benchmark binaries.
absl::StatusOr<Results> OfCommand(absl::StatusOr<Results> results) {
  if (results.ok()) results->set_origin(COMMAND);
  return RequireCases(std::move(results));
}

// Nothing if the object is something else, such as a line of a structured log.
std::optional<absl::StatusOr<Results>> ReadObject(const Json& root, StringView json,
                                                  StringView text) {
  if (root["kernelgate_results_version"].exists() || root["kernelgateResultsVersion"].exists()) {
    return ReadOwnFormat(json);
  }
  if (root["kernelgate_report_version"].exists()) {
    return absl::InvalidArgumentError("this is a gate's report, not the results of a run");
  }
  if (root["rocprofiler-sdk-tool"].is_array())
    return OfCommand(ReadRocprofJson(root["rocprofiler-sdk-tool"]));
  if (root["specializations"].is_array() && root["context"].exists())
    return OfCommand(ReadPrimbench(root));
  if (!root["benchmarks"].is_array()) return std::nullopt;
  if (root["machine_info"].exists()) return OfCommand(ReadPytestBenchmark(root, text));
  return IsNvbench(root) ? OfCommand(ReadNvbench(root)) : RequireCases(ReadGoogleBenchmark(root));
}

absl::StatusOr<std::optional<Results>> ReadJsonFormats(StringView text) {
  std::optional<Results> found;
  const auto read = [&](const Json& root, const JsonText& source) -> absl::Status {
    std::optional<absl::StatusOr<Results>> results = ReadObject(root, source.json, text);
    if (!results) return absl::OkStatus();
    if (found)
      return LineError(source.first_line,
                       "a second run starts here; give each process a file of its own");
    KG_ASSIGN_OR_RETURN(found, *std::move(results));
    return absl::OkStatus();
  };
  KG_RETURN_IF_ERROR(ForEachJsonObject(
      text, {"\"benchmarks\"", "\"kernelgate", "\"specializations\"", "\"rocprofiler-sdk-tool\""},
      read));
  return found;
}

bool ReportsGgmlFailure(StringView line) {
  return ReportsCrash(line) ||
         ContainsAny(line, {"main: error: ", "bench: error: ", "ROCm error", "CUDA error",
                            "GGML_ASSERT(", "ggml_abort", "graph_compute failed"});
}

bool ReportsCkFailure(StringView line) {
  return ReportsCrash(line) || line.starts_with("Runtime error: ");
}

struct LogFormat {
  StringView tool;
  absl::StatusOr<Results> (*read)(StringView text);
  bool (*reports_failure)(StringView line) = ReportsCrash;
  bool (*reports_wrong_output)(StringView line) = nullptr;
};

// Composable Kernel's checks print to standard error, and some of its programs then exit with 0.
// The order of the two streams is lost, so such a line fails every case.
absl::Status AddFailureOnStandardError(StringView errors, const LogFormat& format,
                                       Results& results) {
  return ForEachLine(errors, [&](StringView line, int) {
    const bool wrong = format.reports_wrong_output != nullptr && format.reports_wrong_output(line);
    if (!wrong && !format.reports_failure(line)) return absl::OkStatus();
    for (CaseResult& result : *results.mutable_cases()) {
      if (result.status() != CaseResult::OK) continue;
      FailCase(result, wrong ? CaseResult::WRONG : CaseResult::ERROR,
               "its standard error says " + Quoted(line));
    }
    return absl::OkStatus();
  });
}

// A program that dies between two results has failed, though each result that it printed is sound.
absl::Status AddFailureOfProgram(StringView text, StringView tool,
                                 bool (*reports_failure)(StringView), Results& results) {
  const auto tells_of_it = [&](const CaseResult& result) {
    return result.status() == CaseResult::ERROR || result.status() == CaseResult::WRONG;
  };
  if (std::ranges::any_of(results.cases(), tells_of_it)) return absl::OkStatus();
  CaseResult* failure = nullptr;
  return ForEachLine(text, [&](StringView line, int number) {
    if (failure != nullptr || !reports_failure(line)) return absl::OkStatus();
    const std::string id(tool);
    auto& cases = *results.mutable_cases();
    const auto found = std::ranges::find(cases, id, &CaseResult::id);
    failure = found != cases.end() ? &*found : results.add_cases();
    failure->set_id(id);
    failure->set_op(id);
    failure->set_status(CaseResult::ERROR);
    failure->set_message(LineSays(number, line));
    failure->clear_samples_ns();
    return absl::OkStatus();
  });
}

absl::StatusOr<Results> ReadLogFormats(StringView text, StringView errors) {
  const LogFormat formats[] = {
      {"rocblas-bench", ReadRocblasBench},
      {"ckProfiler", ReadCkProfiler, ReportsCkFailure, ReportsWrongCkOutput},
      {"MIOpenDriver", ReadMiopenDriver},
      {"llama-bench", ReadLlamaBench, ReportsGgmlFailure},
      {"test-backend-ops", ReadTestBackendOps, ReportsGgmlFailure},
      {"primbench", ReadPrimbenchCsv},
      {"rocprofv3", ReadRocprofCsv},
  };
  const LogFormat* found = nullptr;
  Results results;
  for (const LogFormat& format : formats) {
    KG_ASSIGN_OR_RETURN(Results read, format.read(text));
    if (read.cases().empty()) continue;
    if (found != nullptr) {
      return absl::InvalidArgumentError(absl::StrCat("it has output of both ", found->tool, " and ",
                                                     format.tool, "; give each a file of its own"));
    }
    found = &format;
    results = std::move(read);
  }
  if (found == nullptr) {
    KG_RETURN_IF_ERROR(ForEachLine(text, [&](StringView line, int number) {
      const auto tells = [&](const LogFormat& format) { return format.reports_failure(line); };
      return std::ranges::any_of(formats, tells)
                 ? LineError(number, "found no results, only the failure " + Quoted(line))
                 : absl::OkStatus();
    }));
    if (absl::StrContains(text, "Bytes/sec  Specialization")) {
      return absl::InvalidArgumentError(
          "primbench's table is rounded too much to gate; use its --json-out or --csv-out file");
    }
    return absl::InvalidArgumentError(
        "found no results; the formats are the JSON of kernelgate, Google Benchmark "
        "(--benchmark_out=FILE), NVBench (--json FILE), pytest-benchmark (--benchmark-json=FILE) "
        "and primbench (--json-out FILE, or its CSV); what rocblas-bench, hipblaslt-bench, "
        "ckProfiler, "
        "Composable Kernel's examples, MIOpenDriver, llama-bench and test-backend-ops print; and "
        "rocprofv3's kernel trace. For other CSV or JSON lines, give --name-column, --time-column "
        "and --time-unit");
  }
  KG_RETURN_IF_ERROR(AddFailureOfProgram(text, found->tool, found->reports_failure, results));
  KG_RETURN_IF_ERROR(AddFailureOnStandardError(errors, *found, results));
  return results;
}

absl::StatusOr<Results> ReadAnyFormat(StringView bytes, const ReadOptions& options) {
  if (bytes.size() > kMaxResultFileBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("larger than the limit of ", kMaxResultFileBytes, " bytes"));
  }
  KG_ASSIGN_OR_RETURN(std::string text, DecodeText(bytes));
  if (absl::StripAsciiWhitespace(text).empty())
    return absl::InvalidArgumentError("the file is empty");

  // A gate's own files have no columns, and may be compared with files that have.
  if (!options.time_column.empty() && !absl::StrContains(text, "\"kernelgate_results_version\"")) {
    KG_ASSIGN_OR_RETURN(Results results, ReadNamedColumns(text, options));
    KG_RETURN_IF_ERROR(AddFailureOfProgram(text, "command", ReportsCrash, results));
    return OfCommand(std::move(results));
  }
  KG_ASSIGN_OR_RETURN(std::optional<Results> from_json, ReadJsonFormats(text));
  if (from_json) return *std::move(from_json);
  // A log copied from a web page has no-break spaces.
  absl::StrReplaceAll({{"\u00a0", " "}}, &text);
  return OfCommand(ReadLogFormats(text, options.errors));
}

}  // namespace

absl::Status CheckReadOptions(const ReadOptions& options) {
  const bool none = options.name_columns.empty();
  if (options.time_column.empty() != none || options.time_unit.empty() != none) {
    return absl::InvalidArgumentError("--name-column, --time-column and --time-unit go together");
  }
  if (none || NanosecondsPer(options.time_unit) || options.time_unit.ends_with("/s")) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat(UnknownUnitMessage(options.time_unit), ", or a rate such as GB/s"));
}

absl::StatusOr<Results> ReadResults(StringView bytes, StringView name, const ReadOptions& options) {
  KG_RETURN_IF_ERROR(CheckReadOptions(options));
  absl::StatusOr<Results> results = ReadAnyFormat(bytes, options);
  if (results.ok()) return results;
  StringView message = results.status().message();
  const bool has_line = absl::ConsumePrefix(&message, "line ");
  return absl::Status(results.status().code(), absl::StrCat(name, has_line ? ":" : ": ", message));
}

absl::StatusOr<Results> ReadResultsFile(const std::string& path, const ReadOptions& options) {
  KG_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, kMaxResultFileBytes));
  return ReadResults(bytes, path, options);
}

}  // namespace kernelgate::perf_gates
