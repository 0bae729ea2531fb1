#include "kernelgate/perf_gates/runner/gate.h"

#include <algorithm>
#include <chrono>
#include <random>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/runner/filter_check.h"
#include "kernelgate/perf_gates/runner/progress.h"
#include "kernelgate/perf_gates/runner/suites.h"

namespace kernelgate::perf_gates {
namespace {

const std::string& KeyOf(const Plan::DevicePlan& device) {
  return device.environment().device().key();
}

struct Side {
  const Program* program = nullptr;
  const Plan::DevicePlan* device = nullptr;
  std::vector<Results>* processes = nullptr;
  // From the id in the report, which is the head's, to this side's own.
  std::map<std::string, std::string> own_ids = {};
  Measurements measurements = {};

  absl::Status Measure(const std::set<std::string>& wanted) {
    if (program != nullptr && program->is_traced() && !wanted.empty()) {
      KG_ASSIGN_OR_RETURN(processes->emplace_back(), program->Measure(*device, {}));
      measurements.Add(processes->back());
      return absl::OkStatus();
    }
    std::set<std::string> ids;
    std::map<std::string, std::string> reported_ids;
    for (const auto& [id, own_id] : own_ids) {
      if (!wanted.contains(id)) continue;
      ids.insert(own_id);
      reported_ids[own_id] = id;
    }
    if (ids.empty()) {
      ++measurements.process_count;  // keeps the pairs in step
      return absl::OkStatus();
    }
    KG_ASSIGN_OR_RETURN(Results results, program->Measure(*device, ids));
    for (CaseResult& result : *results.mutable_cases()) result.set_id(reported_ids[result.id()]);
    measurements.Add(results);
    processes->push_back(std::move(results));
    return absl::OkStatus();
  }
};

// One device's run.
class DeviceGate {
 public:
  DeviceGate(const GateRequest& request, const DeviceThresholds& thresholds, Side base, Side head)
      : request_(request),
        policy_(thresholds),
        rules_(request.rules),
        base_(std::move(base)),
        head_(std::move(head)),
        random_(request.schedule.seed.value_or(std::random_device()())) {
    if (request.base != nullptr && request.stored) rules_.false_alarm_rate /= 2;
    head_.measurements.environment = base_.measurements.environment = head_.device->environment();
    for (const std::string& id : PlannedCases(*head_.device, request.filter))
      head_.own_ids[id] = id;
    if (request.base != nullptr) MatchBaseCases();
    TakeShard(request.schedule.shard);
    rules_.screening = ScreeningProcesses(all_cases_.size(), request.base != nullptr);
  }

  // Of every shard, in the report's terms.
  const std::set<std::string>& all_cases() const { return all_cases_; }

  absl::StatusOr<Report> Run() {
    std::set<std::string> wanted = own_cases_;
    const absl::Duration budget = request_.schedule.budget.value_or(absl::InfiniteDuration());
    for (int round = 0;; ++round) {
      const absl::Duration start = Elapsed();
      KG_RETURN_IF_ERROR(MeasureRound(round, wanted, budget));
      KG_ASSIGN_OR_RETURN(Judgement judgement, Judge());
      const std::set<std::string> next =
          round + 1 < rules_.screening ? TimedCases() : judgement.unsettled;
      if (next.empty() || round + 1 >= request_.schedule.max_processes) return judgement.report;
      // Starting a process costs too, so fewer cases are not taken to save more than half.
      const double share =
          request_.head->runs_every_case()
              ? 1
              : static_cast<double>(next.size()) / static_cast<double>(wanted.size());
      if (Elapsed() + (Elapsed() - start) * std::clamp(share, 0.5, 2.0) > budget) {
        rules_.out_of_time = true;
        KG_ASSIGN_OR_RETURN(judgement, Judge());
        judgement.report.add_notes(absl::StrCat("the time budget ran out with ", Cases(next.size()),
                                                " not settled; --budget gives more"));
        return judgement.report;
      }
      wanted = next;
    }
  }

 private:
  void MatchBaseCases() {
    const std::set<std::string> all = PlannedCases(*base_.device);
    const std::set<std::string> all_in_head = PlannedCases(*head_.device);
    std::set<std::string> unmatched = PlannedCases(*base_.device, request_.filter);
    for (const auto& [id, own_id] : head_.own_ids) {
      const std::string& old_id = policy_.For(id).entry->renamed_from();
      const bool renamed = !all.contains(id) && !all_in_head.contains(old_id);
      const std::string& base_id = renamed ? old_id : id;
      if (all.contains(base_id)) base_.own_ids[id] = base_id;
      unmatched.erase(base_id);
    }
    for (const std::string& id : unmatched) {
      if (!all_in_head.contains(id)) base_.own_ids[id] = id;
    }
  }

  // After the sides are matched, so that both of a renamed case stay together.
  void TakeShard(const Shard& shard) {
    rules_.false_alarm_rate = shard.ShareOf(rules_.false_alarm_rate);
    for (const Side* side : {&base_, &head_}) {
      for (const auto& [id, own_id] : side->own_ids) all_cases_.insert(id);
    }
    size_t position = 0;
    for (const std::string& id : all_cases_) {
      if (shard.Owns(position++)) {
        own_cases_.insert(id);
      } else {
        base_.own_ids.erase(id);
        head_.own_ids.erase(id);
      }
    }
  }

  // A baseline that has no case at all is the first shard's to report.
  bool IsOwn(const std::string& id) const {
    return all_cases_.contains(id) ? own_cases_.contains(id) : request_.schedule.shard.Owns(0);
  }

  absl::Duration Elapsed() const {
    return absl::FromChrono(std::chrono::steady_clock::now() - start_);
  }

  absl::Status MeasureRound(int round, const std::set<std::string>& wanted, absl::Duration budget) {
    // Random, but each order is followed by the other, so that steady drift favours neither side.
    head_first_ = round % 2 == 0 ? (random_() & 1) != 0 : !head_first_;
    const bool screening = round < rules_.screening;
    const std::string activity =
        absl::StrCat(screening ? "measuring " : "confirming ", Cases(wanted.size()),
                     KeyOf(*head_.device).empty() ? "" : " on ", KeyOf(*head_.device));
    double step = round;
    for (Side* side : {head_first_ ? &head_ : &base_, head_first_ ? &base_ : &head_}) {
      progress_.Show(activity, screening ? step / rules_.screening
                                         : std::max(step / request_.schedule.max_processes,
                                                    absl::FDivDuration(Elapsed(), budget)));
      KG_RETURN_IF_ERROR(side->Measure(wanted));
      step += 0.5;
    }
    return absl::OkStatus();
  }

  // Those that can be compared at all, and not by counts, which one process settles.
  std::set<std::string> TimedCases() const {
    std::set<std::string> ids;
    for (const auto& [id, c] : head_.measurements.cases) {
      const auto base = base_.measurements.cases.find(id);
      const bool has_base = base != base_.measurements.cases.end() && base->second.Usable();
      if (c.Usable() && !c.counts && (has_base || request_.stored)) ids.insert(id);
    }
    return ids;
  }

  bool NeedsNoBaseline(const CaseReport& row) const {
    return request_.head->full_only().contains(row.id()) && !policy_.For(row.id()).HasBaseline();
  }

  void ExcuseFullTier(Judgement& stored) const {
    for (CaseReport& row : *stored.report.mutable_cases()) {
      const bool lacks_one =
          row.verdict() == CaseReport::NO_BASELINE || row.verdict() == CaseReport::NOT_GATED;
      if (!lacks_one || !NeedsNoBaseline(row)) continue;
      row.set_verdict(CaseReport::NOT_GATED);
      row.set_fails(false);
      row.set_message("verified only: the full tier has no baselines");
      stored.unsettled.erase(row.id());
    }
  }

  // A trace is measured and judged whole, whichever of its cases are asked for.
  void KeepChosenRows(Judgement& judgement) const {
    std::set<std::string> kept;
    auto& rows = *judgement.report.mutable_cases();
    for (const CaseReport& row : rows) {
      if (request_.filter.Matches(row.op(), row.id()) && IsOwn(row.id())) kept.insert(row.id());
    }
    rows.erase(std::remove_if(rows.begin(), rows.end(),
                              [&](const CaseReport& row) { return !kept.contains(row.id()); }),
               rows.end());
    std::erase_if(judgement.unsettled, [&](const std::string& id) { return !kept.contains(id); });
  }

  absl::StatusOr<Judgement> Judge() const {
    Judgement all;
    if (request_.base != nullptr) {
      const std::string base_device = DeviceName(base_.measurements.environment);
      const std::string head_device = DeviceName(head_.measurements.environment);
      if (!base_device.empty() && !head_device.empty() && base_device != head_device) {
        return absl::FailedPreconditionError(absl::StrCat(
            "wrong device: the base ran on ", base_device, ", and the head on ", head_device));
      }
      all = JudgePaired(base_.measurements, head_.measurements, policy_, rules_);
    }
    if (request_.stored) {
      const CaseFilter expected =
          request_.head->is_traced() ? CaseFilter{.ops = request_.filter.ops} : request_.filter;
      Judgement stored = JudgeStored(head_.measurements, policy_, expected, rules_);
      ExcuseFullTier(stored);
      auto& rows = *stored.report.mutable_cases();
      rows.erase(std::remove_if(rows.begin(), rows.end(),
                                [&](const CaseReport& row) {
                                  // The paired gate has said all there is to say of it.
                                  const bool told =
                                      request_.base != nullptr && NeedsNoBaseline(row);
                                  return told || !IsOwn(row.id());
                                }),
                 rows.end());
      all.report.MergeFrom(stored.report);
      all.unsettled.merge(stored.unsettled);
    }
    if (request_.head->is_traced()) KeepChosenRows(all);
    return all;
  }

  const GateRequest& request_;
  const Policy policy_;
  Rules rules_;
  Side base_;
  Side head_;
  std::set<std::string> all_cases_;
  std::set<std::string> own_cases_;
  std::mt19937_64 random_;
  bool head_first_ = false;
  Progress progress_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

std::string PolicyText(const Rules& rules) {
  return absl::StrJoin(std::tuple(rules.paired_tolerance, rules.strict, rules.require_thresholds,
                                  rules.allow_removed, rules.forgive_base),
                       " ");
}

bool HasChosenBaseline(const DeviceThresholds& thresholds, const CaseFilter& filter) {
  const Policy policy(thresholds);
  return std::ranges::any_of(policy.entries(), [&](const auto& entry) {
    return filter.Matches(entry.second.op, entry.first);
  });
}

absl::StatusOr<const Plan::DevicePlan*> BaseDevice(const Program* base, const std::string& key) {
  if (base == nullptr) return nullptr;
  if (const Plan::DevicePlan* device = FindDevice(base->plan(), key)) return device;
  return absl::FailedPreconditionError(absl::StrCat("wrong device: the head runs on '", key,
                                                    "', and the base on '",
                                                    KeyOf(base->plan().devices(0)), "'"));
}

}  // namespace

ThresholdsLoader FolderLoader(const std::string& folder) {
  return [folder](const std::string& device, const std::set<std::string>& ops) {
    return folder.empty() ? DeviceThresholds{.device = device}
                          : LoadThresholds(folder, device, ops);
  };
}

void DropOtherGates(Origin origin, const std::set<std::string>& present, const CaseFilter& filter,
                    DeviceThresholds& thresholds) {
  std::erase_if(thresholds.by_op, [&](const auto& each) {
    const Origin own = each.second.thresholds.origin();
    // Each command is a gate of its own, but may measure what a project's thresholds hold.
    const bool is_other = own == COMMAND || (own != origin && (own == PYTEST || origin == PYTEST));
    return is_other && !present.contains(each.first) &&
           std::ranges::count(filter.ops, each.first) == 0;
  });
}

absl::StatusOr<GateRun> RunGate(const GateRequest& asked) {
  GateRequest request = asked;
  KG_ASSIGN_OR_RETURN(request.filter, WithinSuites(asked.filter, {asked.head, asked.base}));
  const Shard& shard = request.schedule.shard;
  if (shard.IsSet() ? shard.Total() < shard.count : shard.total > 0 || !shard.group.empty()) {
    return absl::InvalidArgumentError(
        "--shard-group and --shard-total need --shard=I/N, with a total of N or more");
  }
  struct Device {
    const Plan::DevicePlan* base;
    const Plan::DevicePlan* head;
    DeviceThresholds thresholds;
  };
  // Every input is checked before any time is spent on measuring.
  std::vector<Device> devices;
  int timed_devices = 0;
  FilterCheck check(request.filter);
  for (const Plan::DevicePlan& head : request.head->plan().devices()) {
    if (request.stored && KeyOf(head).empty()) {
      return absl::InvalidArgumentError(
          "this program does not name its device: give --device=NAME");
    }
    KG_ASSIGN_OR_RETURN(const Plan::DevicePlan* base, BaseDevice(request.base, KeyOf(head)));
    const std::set<std::string> ops =
        request.whole_suite ? std::set<std::string>() : PlannedOps(head);
    KG_ASSIGN_OR_RETURN(DeviceThresholds thresholds, request.thresholds(KeyOf(head), ops));
    DropOtherGates(request.head->plan().origin(), PlannedOps(head), request.filter, thresholds);
    // A bundle's benchmarks may bring a device on which nothing is asked for.
    const bool has_benchmarks = !request.head->benchmarks().empty() ||
                                (base != nullptr && !request.base->benchmarks().empty());
    const bool has_cases = !PlannedCases(head, request.filter).empty() ||
                           (base != nullptr && !PlannedCases(*base, request.filter).empty());
    const std::string& backend = head.environment().device().backend();
    timed_devices += has_cases && backend != "emu" && backend != "sim" ? 1 : 0;
    check.See(head);
    if (base != nullptr) check.See(*base);
    if (request.stored) check.See(thresholds);
    if (has_benchmarks && !has_cases && !HasChosenBaseline(thresholds, request.filter)) continue;
    devices.push_back({base, &head, std::move(thresholds)});
  }
  KG_RETURN_IF_ERROR(check.status());
  request.rules.false_alarm_rate /= std::max(1, timed_devices);

  GateRun run;
  run.benchmarks = request.head->benchmarks();
  if (request.base != nullptr) run.full_only = request.base->full_only();
  run.full_only.insert(request.head->full_only().begin(), request.head->full_only().end());
  std::string suite = absl::StrCat(request.base ? "paired " : "", request.stored ? "stored" : "");
  std::string programs, policy = PolicyText(request.rules);
  for (const Program* program : {request.base, request.head}) {
    if (shard.IsSet() && program != nullptr) programs += program->Identity() + "\n";
  }
  // The full tier has no baselines, so the stored gate only verifies its cases.
  run.may_be_empty = request.base == nullptr && !run.full_only.empty();
  for (const Device& device : devices) {
    DeviceGate gate(request, device.thresholds, {request.base, device.base, &run.base},
                    {request.head, device.head, &run.head});
    KG_ASSIGN_OR_RETURN(const Report report, gate.Run());
    run.report.MergeFrom(report);
    run.may_be_empty &= std::ranges::includes(run.full_only, gate.all_cases());
    absl::StrAppend(&suite, "\n", KeyOf(*device.head), "\n", absl::StrJoin(gate.all_cases(), "\n"));
    for (const auto& [op, file] : device.thresholds.by_op) {
      policy += file.thresholds.SerializeAsString();
    }
  }
  shard.Mark(suite, run.report, programs, policy);
  return run;
}

}  // namespace kernelgate::perf_gates
