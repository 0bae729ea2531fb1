#include "kernelgate/perf_gates/baseline/update.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "kernelgate/common/units.h"
#include "kernelgate/perf_gates/statistics/summary.h"
#include "kernelgate/perf_gates/verdict/counts.h"
#include "kernelgate/perf_gates/verdict/judge.h"
#include "kernelgate/perf_gates/verdict/layers.h"
#include "kernelgate/perf_gates/verdict/metrics.h"
#include "kernelgate/perf_gates/verdict/trace.h"

namespace kernelgate::perf_gates {
namespace {

constexpr double kDefaultSlackNs = 400;
// A baseline's standard error, as a share of its tolerance: what is aimed for, and what is taken.
constexpr double kWantedError = 1.0 / 8;
constexpr double kLargestError = 1.0 / 4;

double Rounded(double value, int digits) {
  return std::strtod(absl::StrFormat("%.*g", digits, value).c_str(), nullptr);
}

double GateTolerance(const CaseMeasurements& c, const CasePolicy& policy, double time_ns) {
  return ResolvableTolerance(c, time_ns, policy.TimeTolerance(time_ns));
}

struct Timing {
  double time_ns;
  double noise;
  double error;
  double tolerance;
};

Timing TimingOf(const CaseMeasurements& c, CasePolicy policy) {
  const Thresholds new_file = NewThresholds(/*timed=*/true);
  if (policy.file->version() == 0) policy.file = &new_file;
  const Measured measured = Describe(c);
  const auto count = static_cast<int>(c.times_ns.size());
  // With too few to trim, the median is what keeps one lucky process out.
  const double time = TrimOf(count) > 0 ? measured.time_ns() : Median(c.times_ns);
  return {time, measured.noise(), measured.noise() / std::sqrt(count),
          GateTolerance(c, policy, time)};
}

std::string WhyUnfit(const CaseMeasurements& c, const CasePolicy& policy) {
  if (!c.problem.empty()) return c.problem;
  if (c.unverified) return "it was measured with verification off";
  if (c.memory && c.memory->leaked_bytes_per_call() > 0) return "it leaks device memory";
  if (c.counts) return "";
  if (c.throttled_samples > 0) return "the device was throttled while it was measured";
  if (std::ssize(c.times_ns) < kMinBaselineProcesses) {
    return absl::StrCat("one lucky run must not become the baseline: that takes ",
                        kMinBaselineProcesses, " processes or more, and it has ",
                        c.times_ns.size());
  }
  const Timing timing = TimingOf(c, policy);
  if (!TooNoisy(timing.noise, static_cast<int>(c.times_ns.size()), timing.tolerance)) return "";
  return absl::StrCat("too noisy: ", c.times_ns.size(), " processes vary by ",
                      FormatPercent(timing.noise), " under a tolerance of ",
                      FormatPercent(timing.tolerance),
                      "; measure more or on a quieter machine, or give it a tolerance_percent or a "
                      "quarantine yourself");
}

// For the time or the counts. `slower` is set if the new baseline lets anything pass that the old
// one did not.
CaseUpdate ChooseAction(const std::string& id, const CaseMeasurements& c, const CasePolicy& policy,
                        const UpdateOptions& options, bool& slower) {
  if (std::string why = WhyUnfit(c, policy); !why.empty()) {
    const bool excused = c.problem.empty() && policy.Quarantined(options.today);
    // A program has many short kernels, and one that is noisy must not cost the others theirs.
    if (c.trace_part == TRACED_KERNEL && c.problem.empty() &&
        std::ssize(c.times_ns) >= kMinBaselineProcesses) {
      return {id, CaseUpdate::kKept, "too noisy for a new baseline; the total still covers it"};
    }
    return {id, excused ? CaseUpdate::kKept : CaseUpdate::kRefused, excused ? "quarantined" : why};
  }
  const CaseThreshold& old = *policy.entry;
  if (!policy.HasBaseline()) {
    return {id, CaseUpdate::kAdded, c.counts ? "" : FormatDuration(TimingOf(c, policy).time_ns)};
  }
  if (old.has_counts() != c.counts.has_value()) {
    return {id, CaseUpdate::kRefused,
            "one of the baseline and the result has counts, and one a time"};
  }
  std::string detail;
  bool fails_gate = false, faster = false;
  if (c.counts) {
    if (old.counts().SerializeAsString() == c.counts->SerializeAsString()) {
      if (old.layers().SerializeAsString() == TypicalLayers(c.layers).SerializeAsString()) {
        return {id, CaseUpdate::kKept, "unchanged"};
      }
      return {id, CaseUpdate::kUpdated, "the same work, in other layers"};
    }
    const CountChange exact = CompareCounts(old.counts(), *c.counts, 0);
    detail = exact.message;
    slower = exact.verdict == CaseReport::REGRESSION || exact.verdict == CaseReport::ERROR;
    fails_gate = slower && exact.change.value_or(INFINITY) > policy.CountTolerance();
    faster = !slower;
  } else {
    const Timing timing = TimingOf(c, policy);
    const double change = timing.time_ns / old.time_ns() - 1;
    const double old_error = old.noise_percent() / 100 / std::sqrt(std::max(1, old.processes()));
    detail = absl::StrCat(FormatDuration(old.time_ns()), " -> ", FormatDuration(timing.time_ns),
                          ", ", FormatChange(change));
    slower = change > 0;
    fails_gate = change > GateTolerance(c, policy, old.time_ns());
    faster = -change > 2 * std::hypot(timing.error, old_error, kMinNoise);
  }
  if (faster || !options.reason.empty()) return {id, CaseUpdate::kUpdated, detail};
  if (fails_gate) {
    return {id, CaseUpdate::kRefusedAsSlower,
            "slower (" + detail + "): accept it with --reason=TEXT"};
  }
  // Following each small slowdown would let them add up unseen.
  return {id, CaseUpdate::kKept,
          detail + (slower ? "; only --reason moves a baseline up" : "; within the noise")};
}

std::vector<MetricChange> MetricChanges(const CaseMeasurements& c, const CasePolicy& policy) {
  const double tolerance =
      c.counts ? policy.CountTolerance() : GateTolerance(c, policy, policy.entry->time_ns());
  return CompareMetrics(Describe(*policy.entry), Describe(c), tolerance, CaseReport::STORED);
}

// Lets the tail, the host time and the memory change what ChooseAction chose.
void WeighMetrics(const std::vector<MetricChange>& changes, const UpdateOptions& options,
                  CaseUpdate& update, bool& slower) {
  for (const MetricChange& change : changes) {
    slower |= !options.reason.empty() && change.after > change.before;
    if (!change.Worse() && !change.Better()) continue;
    if (change.Worse() && options.reason.empty()) {
      update = {update.id, CaseUpdate::kRefusedAsSlower,
                "worse (" + change.Text() + "): accept it with --reason=TEXT"};
      return;
    }
    if (change.Worse()) update.action = CaseUpdate::kUpdated;
    update.detail += "; " + change.Text();
  }
}

// Records those that the entry lacks. The others follow the rule for times: only a reason moves one
// up, and noise does not move it down. Returns whether any was new.
bool StoreMetrics(const CaseMeasurements& c, CasePolicy policy, bool replace,
                  CaseThreshold& entry) {
  // Against the entry's new time, so that it keeps any host time that the gain has paid for.
  policy.entry = &entry;
  const std::vector<MetricChange> changes = MetricChanges(c, policy);
  const Measured measured = Describe(c);
  bool added = false;
  const auto wanted = [&](Metric::Kind kind) {
    const auto change = std::ranges::find(changes, kind, &MetricChange::kind);
    added |= change == changes.end();
    return change == changes.end() || replace || change->Better() || change->Worse();
  };
  if (measured.has_tail_ns() && wanted(Metric::TAIL))
    entry.set_tail_ns(Rounded(measured.tail_ns(), 4));
  if (measured.has_host_ns() && wanted(Metric::HOST_TIME))
    entry.set_host_ns(Rounded(measured.host_ns(), 3));
  if (measured.has_memory() && wanted(Metric::MEMORY)) *entry.mutable_memory() = measured.memory();
  return added;
}

void Store(const CaseMeasurements& c, const CasePolicy& policy, CaseThreshold& entry) {
  entry.clear_layers();
  if (!c.layers.empty()) *entry.mutable_layers() = TypicalLayers(c.layers);
  entry.set_trace_part(c.trace_part);
  if (c.counts) {
    *entry.mutable_counts() = *c.counts;
    if (c.trace_part == TRACED_KERNEL) *entry.mutable_launches() = c.launches;
    return;
  }
  const Timing timing = TimingOf(c, policy);
  entry.set_time_ns(Rounded(timing.time_ns, 5));
  entry.set_noise_percent(std::round(timing.noise * 1e4) / 100);
  entry.set_processes(static_cast<int>(c.times_ns.size()));
  entry.clear_launches();
  if (!c.launches.kernels().empty()) *entry.mutable_launches() = c.launches;
}

Thresholds& FileFor(const CaseMeasurements& c, const std::string& op,
                    DeviceThresholds& thresholds) {
  Thresholds& file = thresholds.by_op[op].thresholds;
  if (file.version() == 0)
    file = NewThresholds(/*timed=*/!c.counts || c.trace_part == TRACED_LAUNCHES);
  // A person may have begun the file, with a tolerance or a quarantine.
  const auto has_baseline = [](const auto& each) {
    return CasePolicy{.entry = &each}.HasBaseline();
  };
  if (std::ranges::none_of(file.cases(), has_baseline)) file.set_origin(c.origin);
  return file;
}

Provenance ProvenanceOf(const Environment& environment, absl::CivilDay today) {
  Provenance provenance;
  provenance.set_date(environment.date().empty() ? absl::FormatCivilTime(today)
                                                 : environment.date().substr(0, 10));
  provenance.set_commit(environment.commit());
  provenance.set_product(environment.device().product());
  provenance.set_driver_version(environment.driver_version());
  provenance.set_compiler(environment.compiler());
  provenance.set_tag(environment.tag());
  return provenance;
}

bool IsChosen(const UpdateOptions& options, const std::string& op, const std::string& id) {
  return options.filter.Matches(op, id) && (!options.ids || options.ids->contains(id));
}

// The traces with a chosen case, in which work has moved between kernels.
TraceChanges RearrangedTraces(const Policy& policy, const Traces& traces,
                              const Measurements& measurements, const UpdateOptions& options) {
  std::set<std::string> chosen;
  for (const auto& [id, c] : measurements.cases) {
    if (IsChosen(options, c.op, id)) chosen.insert(c.op);
  }
  TraceChanges changes = CompareTraces(TracesOf(policy), traces);
  std::erase_if(changes, [&](const auto& each) {
    return !each.second.work_moved || !chosen.contains(each.first);
  });
  return changes;
}

// Or a new name would be a way to store a slower kernel with no reason.
void RefuseSlowerReplacement(const TraceChange& change, const CaseMeasurements& c,
                             const CasePolicy& policy, CaseUpdate& update) {
  const double before = change.PooledTime(change.base), after = change.PooledTime(change.head);
  if (after / before - 1 <= GateTolerance(c, policy, before)) return;
  update = {update.id, CaseUpdate::kRefusedAsSlower,
            absl::StrCat("slower than what it replaces (", FormatDuration(before), " -> ",
                         FormatDuration(after), "): accept it with --reason=TEXT")};
}

bool IsRefused(const CaseUpdate& update) {
  return update.action == CaseUpdate::kRefused || update.action == CaseUpdate::kRefusedAsSlower;
}

// A baseline that outlived its kernel would be set against the next kernels that replace others.
void FinishRearranging(const std::string& op, const TraceChange& change,
                       const Measurements& measurements, const DeviceThresholds& before,
                       DeviceThresholds& thresholds, std::vector<CaseUpdate>& updates) {
  const auto is_own = [&](const CaseUpdate& update) {
    return update.action != CaseUpdate::kPruned && measurements.cases.at(update.id).op == op;
  };
  if (std::ranges::any_of(updates, [&](const auto& u) { return IsRefused(u) && is_own(u); })) {
    thresholds.by_op[op] = before.by_op.at(op);
    std::erase_if(updates, [&](const auto& u) { return !IsRefused(u) && is_own(u); });
    return;
  }
  std::set<std::string> gone;
  for (CaseThreshold& entry : *thresholds.by_op[op].thresholds.mutable_cases()) {
    if (!change.changed.contains(entry.id()) || !entry.has_launches()) continue;
    if (change.head.AlwaysLaunches(entry.id())) {
      *entry.mutable_launches() = measurements.cases.at(entry.id()).launches;
    } else {
      gone.insert(entry.id());
      updates.push_back({entry.id(), CaseUpdate::kPruned, "it is no longer launched"});
    }
  }
  RemoveCases(gone, thresholds);
}

// Or a gate would take them for new, and set them against the next kernels that are gone.
void ListKernelsOnlyInTotal(const Trace& trace, const std::vector<CaseUpdate>& updates,
                            Thresholds& file) {
  std::set<std::string> ids;
  for (const auto& [id, kernel] : trace.kernels) ids.insert(id);
  if (std::ranges::any_of(updates, [&](const auto& u) {
        return IsRefused(u) && (u.id == trace.total_id || ids.contains(u.id));
      })) {
    return;
  }
  CaseThreshold* total = nullptr;
  for (CaseThreshold& entry : *file.mutable_cases()) {
    if (entry.has_time_ns()) ids.erase(entry.id());
    if (entry.id() == trace.total_id && entry.has_time_ns()) total = &entry;
  }
  if (total == nullptr) return;
  total->clear_launches();
  for (const std::string& id : ids) total->mutable_launches()->add_kernels()->set_name(id);
}

}  // namespace

std::vector<CaseUpdate> UpdateBaselines(const Measurements& measurements,
                                        const UpdateOptions& options,
                                        DeviceThresholds& thresholds) {
  std::vector<CaseUpdate> updates;
  for (const std::string& error : measurements.errors) {
    updates.push_back({"every case", CaseUpdate::kRefused, error});
  }
  if (!updates.empty()) return updates;

  const DeviceThresholds before = thresholds;
  const Policy policy(before);
  std::map<std::string, CaseThreshold*> entries;
  for (auto& [op, file] : thresholds.by_op) {
    for (CaseThreshold& entry : *file.thresholds.mutable_cases()) entries[entry.id()] = &entry;
  }
  const Traces traces = TracesOf(measurements);
  const TraceChanges rearranged = RearrangedTraces(policy, traces, measurements, options);
  for (const auto& [id, c] : measurements.cases) {
    const CasePolicy stored = policy.For(id, c.op);
    const auto trace = rearranged.find(c.op);
    const bool is_rearranged = trace != rearranged.end();
    const bool wanted = IsChosen(options, c.op, id) && !(options.only_new && stored.HasBaseline());
    if (!(wanted || is_rearranged) || (c.problem.empty() && !c.unsupported.empty()) ||
        IsOccasional(traces, id, c)) {
      continue;
    }
    bool slower = false;
    CaseUpdate& update = updates.emplace_back(ChooseAction(id, c, stored, options, slower));
    const bool fit = WhyUnfit(c, stored).empty();
    if (fit && (update.action == CaseUpdate::kKept || update.action == CaseUpdate::kUpdated)) {
      WeighMetrics(MetricChanges(c, stored), options, update, slower);
    }
    if (is_rearranged && id == trace->second.replacement) {
      slower = true;
      if (options.reason.empty()) RefuseSlowerReplacement(trace->second, c, stored, update);
    }
    const auto action = update.action;
    if (action == CaseUpdate::kKept && fit &&
        StoreMetrics(c, stored, /*replace=*/false, *entries.at(id))) {
      update.detail +=
          c.counts ? "; its memory is now recorded" : "; its other metrics are now recorded";
      // The paired gate may have failed on one of them.
      if (!options.reason.empty()) entries.at(id)->mutable_provenance()->set_reason(options.reason);
    }
    // A time that still stands can be explained from now on.
    if (action == CaseUpdate::kKept && !c.launches.kernels().empty() &&
        stored.entry->has_time_ns() && !stored.entry->has_launches() && fit) {
      *entries.at(id)->mutable_launches() = c.launches;
      update.detail += "; its launches are now recorded";
    }
    // Or counts that a new compiler leaves as they were would never again be comparable.
    const std::string& compiler = measurements.environment.compiler();
    const std::string& recorded = stored.entry->provenance().compiler();
    if (action == CaseUpdate::kKept && c.counts && !compiler.empty() && !recorded.empty() &&
        compiler != recorded && fit) {
      entries.at(id)->mutable_provenance()->set_compiler(compiler);
      update.detail += "; now for " + compiler;
    }
    if (action != CaseUpdate::kAdded && action != CaseUpdate::kUpdated) continue;
    Thresholds& file = FileFor(c, stored.HasEntry() ? stored.op : c.op, thresholds);
    CaseThreshold& entry = stored.HasEntry() ? *entries.at(id) : *file.add_cases();
    entry.set_id(id);
    Store(c, stored, entry);
    // The paired gate may have failed on a metric that the old baseline did not have.
    slower |=
        StoreMetrics(c, stored, !options.reason.empty(), entry) && action == CaseUpdate::kUpdated;
    *entry.mutable_provenance() = ProvenanceOf(measurements.environment, options.today);
    if (slower) entry.mutable_provenance()->set_reason(options.reason);
  }
  for (const auto& [op, change] : rearranged) {
    FinishRearranging(op, change, measurements, before, thresholds, updates);
  }
  for (const auto& [op, trace] : traces) {
    if (thresholds.by_op.contains(op) &&
        (rearranged.contains(op) || IsChosen(options, op, trace.total_id))) {
      ListKernelsOnlyInTotal(trace, updates, thresholds.by_op.at(op).thresholds);
    }
  }
  return updates;
}

std::set<std::string> ImpreciseCases(const Measurements& measurements, const Policy& policy) {
  std::set<std::string> ids;
  for (const auto& [id, c] : measurements.cases) {
    if (!c.Usable() || c.counts) continue;
    const Timing timing = TimingOf(c, policy.For(id, c.op));
    if (timing.error > kWantedError * timing.tolerance) ids.insert(id);
  }
  return ids;
}

Thresholds NewThresholds(bool timed) {
  Thresholds file;
  file.set_version(kThresholdsVersion);
  file.set_tolerance_percent(timed ? 100 * kDefaultStoredTolerance : 0);
  if (timed) file.set_slack_ns(kDefaultSlackNs);
  return file;
}

bool TooNoisy(double noise, int processes, double tolerance) {
  return noise > tolerance || noise / std::sqrt(std::max(1, processes)) > kLargestError * tolerance;
}

void RemoveCases(const std::set<std::string>& ids, DeviceThresholds& thresholds) {
  for (auto& [op, file] : thresholds.by_op) {
    auto& cases = *file.thresholds.mutable_cases();
    cases.erase(std::remove_if(cases.begin(), cases.end(),
                               [&](const CaseThreshold& c) { return ids.contains(c.id()); }),
                cases.end());
  }
}

}  // namespace kernelgate::perf_gates
