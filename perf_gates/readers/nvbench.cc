// Reads NVBench's JSON, schema 1.

#include <algorithm>
#include <cmath>
#include <map>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/perf_gates/readers/fields.h"
#include "kernelgate/perf_gates/readers/formats.h"
#include "kernelgate/perf_gates/readers/results_builder.h"

namespace kernelgate::perf_gates {
namespace {

struct Timing {
  StringView tag;
  // Keeps a time of one kind from being compared with a time of another.
  StringView id_suffix;
  CaseResult::Cache cache;
};

// In order of preference.
constexpr Timing kTimings[] = {
    {"nv/cold/time/gpu/mean", "", CaseResult::COLD},
    {"nv/batch/time/gpu/mean", "/batch", CaseResult::HOT},
    {"nv/cpu_only/time/cpu/mean", "/cpu", CaseResult::CACHE_UNKNOWN},
};
constexpr StringView kByteRate = "nv/cold/bw/global/bytes_per_second";
constexpr StringView kCpuByteRate = "nv/cpu_only/bw/global/bytes_per_second";

std::optional<double> FindValue(const Json& state, StringView tag) {
  for (const Json& summary : state["summaries"].items()) {
    if (summary["tag"].text() != tag) continue;
    for (const Json& datum : summary["data"].items()) {
      if (datum["name"].text() == "value") return datum["value"].number().value_or(NAN);
    }
    return NAN;
  }
  return std::nullopt;
}

// The devices that states ran on. Their numbers depend on the host, so ids never hold them.
class Devices {
 public:
  explicit Devices(const Json& root) {
    for (const Json& device : root["devices"].items()) {
      by_number_[Number(device["id"])] = {std::string(device["name"].text()),
                                          Number(device["sm_version"]) / 10,
                                          std::max(0, Number(device["number_of_sms"]))};
    }
    for (const Json& benchmark : root["benchmarks"].items()) {
      for (const Json& state : benchmark["states"].items()) {
        if (const Device* device = Of(state)) used_.emplace(device->product, device);
      }
    }
  }

  // Tells states apart where the file covers several products.
  std::string IdPart(const Json& state) const {
    const Device* device = Of(state);
    return device != nullptr && used_.size() > 1 ? "/" + Slug(device->product) : "";
  }

  void Describe(ResultsBuilder& builder) const {
    if (used_.size() != 1) {
      const auto product = [](std::string* out, const auto& entry) { *out += entry.first; };
      builder.SetDevice("", absl::StrJoin(used_, " + ", product));
      return;
    }
    const Device& device = *used_.begin()->second;
    builder.SetDevice(device.sm > 0 ? absl::StrCat("sm_", device.sm) : "", device.product);
    builder.environment().mutable_device()->set_compute_units(device.compute_units);
  }

 private:
  struct Device {
    std::string product;
    int sm = 0;
    int compute_units = 0;
  };

  static int Number(const Json& json) {
    const double value = json.number().value_or(-1);
    return value >= 0 && value < 1e6 ? static_cast<int>(value) : -1;
  }

  const Device* Of(const Json& state) const {
    const auto found = by_number_.find(Number(state["device"]));
    return found == by_number_.end() ? nullptr : &found->second;
  }

  std::map<int, Device> by_number_;
  std::map<std::string, const Device*> used_;
};

// "Device=0 T=F32 Elements=2^20" gives "/T=F32/Elements=2^20".
std::string AxesPart(const Json& state) {
  StringView name = state["name"].text();
  if (name.starts_with("Device=")) name.remove_prefix(std::min(name.find(' '), name.size()));
  name = absl::StripAsciiWhitespace(name);
  return name.empty() ? "" : "/" + absl::StrReplaceAll(name, {{" ", "/"}});
}

void ReadState(const Json& state, Observation& observation) {
  if (state["is_skipped"].is_true()) {
    // NVBench also records an exception as a skip, and each state after one that stopped the run.
    const StringView reason = state["skip_reason"].text();
    const bool failed = reason.starts_with("Unexpected error") ||
                        reason.starts_with("Skipped because a previous state");
    observation.Fail(failed ? CaseResult::ERROR : CaseResult::UNSUPPORTED,
                     absl::StrCat("skipped: ", reason));
    return;
  }
  for (const Timing& timing : kTimings) {
    const std::optional<double> seconds = FindValue(state, timing.tag);
    if (!seconds) continue;
    observation.id += timing.id_suffix;
    observation.nanoseconds = *seconds * 1e9;
    observation.cache = timing.cache;
    const StringView rate = timing.id_suffix == "/cpu" ? kCpuByteRate : kByteRate;
    observation.bytes = FindValue(state, rate).value_or(0) * *seconds;
    return;
  }
  observation.Fail(CaseResult::ERROR, "it has no mean time");
}

}  // namespace

bool IsNvbench(const Json& root) {
  return root["meta"]["version"]["nvbench"].exists() ||
         (root["devices"].is_array() && !root["context"].exists());
}

absl::StatusOr<Results> ReadNvbench(const Json& root) {
  const double schema = root["meta"]["version"]["json"]["major"].number().value_or(0);
  if (schema < 1) {
    return absl::InvalidArgumentError("it has no schema version; run it with a newer NVBench");
  }
  if (schema > 1) {
    return absl::InvalidArgumentError(
        absl::StrCat("NVBench schema ", schema, " is newer than this kernelgate, which reads 1"));
  }
  ResultsBuilder builder({.ambiguity_remedy = "give each benchmark a name of its own"});
  const Devices devices(root);
  devices.Describe(builder);
  int64_t number = 0;
  for (const Json& benchmark : root["benchmarks"].items()) {
    ++number;
    const StringView name = benchmark["name"].text();
    if (name.empty()) {
      return absl::InvalidArgumentError(absl::StrCat("benchmark number ", number, " has no name"));
    }
    for (const Json& state : benchmark["states"].items()) {
      Observation observation;
      observation.id = absl::StrCat(name, AxesPart(state), devices.IdPart(state));
      observation.origin = number;
      ReadState(state, observation);
      KG_RETURN_IF_ERROR(builder.Add(observation));
    }
  }
  return std::move(builder).Finish();
}

}  // namespace kernelgate::perf_gates
