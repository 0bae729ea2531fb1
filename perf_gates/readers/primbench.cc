// Reads the JSON and the CSV of primbench, with which rocPRIM and its sister libraries time
// kernels.

#include <cmath>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/perf_gates/readers/fields.h"
#include "kernelgate/perf_gates/readers/formats.h"
#include "kernelgate/perf_gates/readers/results_builder.h"
#include "kernelgate/perf_gates/readers/rows.h"

namespace kernelgate::perf_gates {

constexpr char kPrimbenchRemedy[] = "give each specialization a name of its own";

absl::StatusOr<Results> ReadPrimbench(const Json& root) {
  const Json general = root["context"]["general"];
  const Json settings = root["context"]["settings"];
  const StringView version = root["context"]["results_version"].text();
  if (ParseNumber(version.substr(0, version.find('.'))) > 4) {
    return absl::InvalidArgumentError(
        absl::StrCat("primbench schema ", Quoted(version),
                     " is newer than this kernelgate, which reads 1 to 4"));
  }
  if (settings["dry"].is_true())
    return absl::InvalidArgumentError("primbench ran with --dry, and timed nothing");

  ResultsBuilder builder({.ambiguity_remedy = kPrimbenchRemedy});
  builder.environment().set_host(std::string(general["host_name"].text()));
  // The first schema has flat names for the GPU, and calls the size "bytes".
  const auto either = [](const Json& now, const Json& once) { return now.exists() ? now : once; };
  builder.SetDevice(either(general["gpu"]["arch"], general["gpu_arch"]).text(),
                    either(general["gpu"]["name"], general["gpu_name"]).text());
  const bool hot = settings["hot"].is_true();
  const std::string suffix = absl::StrCat(
      "/size=", either(settings["size"], settings["bytes"]).Spelling(), hot ? "/hot" : "");
  Observation observation;
  observation.cache = hot ? CaseResult::HOT : CaseResult::COLD;
  for (const Json& json : root["specializations"].items()) {
    ++observation.origin;
    const StringView name = json["name"].text();
    observation.id =
        absl::StrCat(general["algorithm"].text(), name.empty() ? "" : "/", name, suffix);
    // Its ms_per_batch is from the trial that chose the batch size, not from the measurement.
    const double seconds =
        json["items"].number().value_or(NAN) / json["items_per_second"].number().value_or(NAN);
    observation.nanoseconds = seconds * 1e9;
    observation.bytes = json["bytes_per_second"].number().value_or(0) * seconds;
    KG_RETURN_IF_ERROR(builder.Add(observation));
  }
  return std::move(builder).Finish();
}

// It has only rates, and does not name the algorithm, the size or the device.
absl::StatusOr<Results> ReadPrimbenchCsv(StringView text) {
  if (!absl::StrContains(text, "gib_per_second")) return Results();
  ResultsBuilder builder({.ambiguity_remedy = kPrimbenchRemedy});
  int rows = 0;
  const auto add = [&](const TableRow& row) {
    const auto number = [&](StringView column) { return ParseNumber(row[column].value_or("")); };
    const StringView name = row["name"].value_or("");
    Observation observation;
    observation.id = absl::StrCat("primbench/", name, name.empty() ? "" : "/", "per_item");
    // Two algorithms may give their specializations the same names.
    observation.origin = ++rows;
    observation.nanoseconds = 1e9 / number("items_per_second").value_or(NAN);
    observation.bytes = number("bytes_per_second").value_or(0) * observation.nanoseconds / 1e9;
    return builder.Add(observation);
  };
  KG_RETURN_IF_ERROR(
      ForEachRow(text, {"items_per_second", "gib_per_second", "noise_timeout"}, add));
  return std::move(builder).Finish();
}

}  // namespace kernelgate::perf_gates
