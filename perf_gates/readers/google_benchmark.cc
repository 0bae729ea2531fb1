// Reads Google Benchmark's JSON, as version 1.5 and later write it.

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/perf_gates/readers/fields.h"
#include "kernelgate/perf_gates/readers/formats.h"
#include "kernelgate/perf_gates/readers/results_builder.h"

namespace kernelgate::perf_gates {
namespace {

// What a row says of its benchmark's time, from least to most. Only the best kind is used.
enum class Kind { kOtherAggregate, kMean, kMedian, kRepetition };

struct Row {
  Json json;
  StringView benchmark;
  Kind kind = Kind::kRepetition;
};

Row Classify(const Json& json, StringView name) {
  if (json["run_type"].text() != "aggregate") return {json, name};
  const StringView run_name = json["run_name"].text();
  Row row = {json, run_name.empty() ? name : run_name, Kind::kOtherAggregate};
  if (json["aggregate_unit"].text() == "percentage") return row;
  const StringView aggregate = json["aggregate_name"].text();
  if (aggregate == "median") row.kind = Kind::kMedian;
  if (aggregate == "mean") row.kind = Kind::kMean;
  return row;
}

absl::StatusOr<std::vector<Row>> ReadRows(const Json& benchmarks) {
  std::vector<Row> rows;
  int64_t number = 0;
  for (const Json& json : benchmarks.items()) {
    ++number;
    const StringView name = json["name"].text();
    if (name.empty()) {
      return absl::InvalidArgumentError(absl::StrCat("benchmark number ", number, " has no name"));
    }
    const bool complexity_fit =
        !json["real_time"].exists() && (json["big_o"].exists() || json["rms"].exists());
    if (!complexity_fit) rows.push_back(Classify(json, name));
  }
  return rows;
}

// A row with a rate and no time stands for the time of one unit of work, under a name that says so.
void ReadRate(const Json& json, Observation& observation) {
  if (const auto bytes = json["bytes_per_second"].number()) {
    observation.id += "/per_byte";
    observation.nanoseconds = 1e9 / *bytes;
    observation.bytes = 1;
  } else if (const auto items = json["items_per_second"].number()) {
    observation.id += "/per_item";
    observation.nanoseconds = 1e9 / *items;
  } else {
    observation.Fail(CaseResult::ERROR, "it has no real_time");
  }
}

absl::Status ReadTime(const Json& json, Observation& observation) {
  const StringView unit = json["time_unit"].exists() ? json["time_unit"].text() : "ns";
  const std::optional<double> scale = NanosecondsPer(unit);
  if (!scale) {
    return absl::InvalidArgumentError(
        absl::StrCat("benchmark ", Quoted(observation.id), ": ", UnknownUnitMessage(unit)));
  }
  observation.nanoseconds = json["real_time"].number().value_or(NAN) * *scale;

  const bool rates_use_real_time = absl::StrContains(observation.id, "/real_time") ||
                                   absl::StrContains(observation.id, "/manual_time");
  const double time = json[rates_use_real_time ? "real_time" : "cpu_time"].number().value_or(0);
  observation.bytes = json["bytes_per_second"].number().value_or(0) * time * *scale / 1e9;
  return absl::OkStatus();
}

absl::StatusOr<Observation> Observe(const Row& row) {
  const Json& json = row.json;
  Observation observation;
  observation.id = row.benchmark;
  const double family = json["family_index"].number().value_or(0);
  observation.origin = std::abs(family) < 1e15 ? static_cast<int64_t>(family) : 0;
  if (json["error_occurred"].is_true()) {
    observation.Fail(CaseResult::ERROR,
                     absl::StrCat("the benchmark failed: ", json["error_message"].text()));
  } else if (json["skipped"].is_true()) {
    observation.Fail(CaseResult::UNSUPPORTED,
                     absl::StrCat("skipped: ", json["skip_message"].text()));
  } else if (row.kind == Kind::kOtherAggregate) {
    observation.Fail(CaseResult::ERROR, "it has no repetition, median or mean");
  } else if (json["real_time"].exists()) {
    KG_RETURN_IF_ERROR(ReadTime(json, observation));
  } else {
    ReadRate(json, observation);
  }
  return observation;
}

void ReadContext(const Json& context, ResultsBuilder& builder) {
  builder.environment().set_host(std::string(context["host_name"].text()));
  // Not Google Benchmark's own keys, but the usual ones to add with --benchmark_context.
  StringView product;
  for (const char* key : {"device", "gpu", "gpu_name"}) {
    if (!context[key].text().empty() && !context[key].number()) product = context[key].text();
  }
  builder.SetDevice("", product);
}

}  // namespace

absl::StatusOr<Results> ReadGoogleBenchmark(const Json& root) {
  const double schema = root["context"]["json_schema_version"].number().value_or(1);
  if (schema > 1) {
    return absl::InvalidArgumentError(absl::StrCat(
        "Google Benchmark schema ", schema, " is newer than this kernelgate, which reads 1"));
  }
  KG_ASSIGN_OR_RETURN(const std::vector<Row> rows, ReadRows(root["benchmarks"]));
  absl::flat_hash_map<StringView, Kind> best;
  for (const Row& row : rows) best[row.benchmark] = std::max(best[row.benchmark], row.kind);

  ResultsBuilder builder({.ambiguity_remedy = "give each benchmark a name of its own"});
  ReadContext(root["context"], builder);
  for (const Row& row : rows) {
    if (row.kind != best[row.benchmark]) continue;
    KG_ASSIGN_OR_RETURN(const Observation observation, Observe(row));
    KG_RETURN_IF_ERROR(builder.Add(observation));
  }
  return std::move(builder).Finish();
}

}  // namespace kernelgate::perf_gates
