// Reads Google Benchmark's JSON: schema 1, and the unversioned layouts before it.

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/perf_gates/readers/fields.h"
#include "kernelgate/perf_gates/readers/formats.h"
#include "kernelgate/perf_gates/readers/results_builder.h"

namespace kernelgate::perf_gates {
namespace {

using Names = absl::flat_hash_set<StringView>;

// What a row says of its benchmark's time, from least to most. Only the best kind is used.
enum class Kind { kOtherAggregate, kMean, kMedian, kRepetition };

struct Row {
  Json json;
  StringView benchmark;
  Kind kind = Kind::kRepetition;
};

Kind KindOfAggregate(StringView name) {
  return name == "median" ? Kind::kMedian : name == "mean" ? Kind::kMean : Kind::kOtherAggregate;
}

Row Classify(const Json& json, const Names& names) {
  const StringView name = json["name"].text();
  const StringView run_type = json["run_type"].text();
  if (run_type == "iteration") return {json, name};

  const size_t underscore = name.rfind('_');
  const StringView stem = name.substr(0, underscore);
  const StringView suffix = name.substr(std::min(stem.size() + 1, name.size()));
  const bool usual_suffix =
      suffix == "mean" || suffix == "median" || suffix == "stddev" || suffix == "cv";
  if (run_type == "aggregate") {
    const StringView aggregate = json["aggregate_name"].text();
    StringView benchmark = json["run_name"].text();
    if (benchmark.empty() && !aggregate.empty()) {
      benchmark = absl::StripSuffix(name, absl::StrCat("_", aggregate));
    } else if (benchmark.empty()) {
      // What follows the last underscore may be part of the benchmark's own name.
      const bool has_suffix =
          usual_suffix || names.contains(stem) || names.contains(absl::StrCat(stem, "_mean"));
      benchmark = has_suffix ? stem : name;
    }
    if (json["aggregate_unit"].text() == "percentage") {
      return {json, benchmark, Kind::kOtherAggregate};
    }
    return {json, benchmark, KindOfAggregate(aggregate.empty() ? suffix : aggregate)};
  }
  // Old files mark aggregates by suffix alone. A benchmark called "reduce_mean" has no twin called
  // "reduce_stddev", though.
  const bool aggregate = usual_suffix && names.contains(absl::StrCat(stem, "_mean")) &&
                         names.contains(absl::StrCat(stem, "_stddev"));
  return aggregate ? Row{json, stem, KindOfAggregate(suffix)} : Row{json, name};
}

absl::StatusOr<std::vector<Row>> ReadRows(const Json& benchmarks) {
  const std::vector<Json::Child> entries = benchmarks.children();
  Names names;
  for (size_t i = 0; i < entries.size(); ++i) {
    const StringView name = entries[i].value["name"].text();
    if (name.empty()) {
      return absl::InvalidArgumentError(absl::StrCat("benchmark number ", i + 1, " has no name"));
    }
    names.insert(name);
  }
  std::vector<Row> rows;
  for (const auto& [key, json] : entries) {
    const bool complexity_fit =
        !json["real_time"].exists() && (json["big_o"].exists() || json["rms"].exists());
    if (!complexity_fit) rows.push_back(Classify(json, names));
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
