#include "kernelgate/perf_gates/verdict/trace.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/units.h"

namespace kernelgate::perf_gates {
namespace {

// What a launch costs beside its kernel's own time, as in the weighing of counts.
constexpr double kLaunchCostNs = 1e3;
// An H100's timer ticks every 32 ns, and one launch of a kernel of 1 us varies by 300 ns.
constexpr double kSlackPerLaunchNs = 50;
constexpr double kSlackInAllNs = 1e3;

bool CountsVary(const std::vector<uint64_t>& counts) {
  return std::ranges::adjacent_find(counts, std::not_equal_to()) != counts.end();
}

double LaunchesOf(const Trace& trace, const std::string& id) {
  const auto found = trace.kernels.find(id);
  return found == trace.kernels.end() ? 0 : found->second.launches;
}

double SumOver(const std::set<std::string>& ids,
               const std::function<double(const std::string&)>& term) {
  double sum = 0;
  for (const std::string& id : ids) sum += term(id);
  return sum;
}

double ChangedTime(const TraceChange& change, const Trace& side) {
  return SumOver(change.changed, [&](const std::string& id) { return side.TotalTimeOf(id); });
}

void FindChangedKernels(TraceChange& change) {
  const Trace &base = change.base, &head = change.head;
  for (const Trace* side : {&base, &head}) {
    for (const auto& [id, kernel] : side->kernels) {
      if (!base.AlwaysLaunches(id) || !head.AlwaysLaunches(id)) {
        change.unmatched.insert(id);
        if (!base.only_in_total.contains(id)) change.changed.insert(id);
        change.work_moved |= base.AlwaysLaunches(id) && !head.kernels.contains(id);
        continue;
      }
      const Trace::Kernel &before = base.kernels.at(id), &after = head.kernels.at(id);
      if (before.launches_vary || after.launches_vary || before.launches == after.launches)
        continue;
      change.changed.insert(id);
      change.work_moved |= after.launches < before.launches;
    }
  }
}

std::string ReplacementIn(const TraceChange& change) {
  const auto launches = [&](const Trace& side) {
    return SumOver(change.changed, [&](const std::string& id) { return LaunchesOf(side, id); });
  };
  // Half a launch allows for the rounding of means.
  if (!change.work_moved || launches(change.head) > launches(change.base) + 0.5) return "";
  // The new kernels may have taken over work whose time is not known.
  const auto remains = [&](const std::string& id) { return change.head.kernels.contains(id); };
  if (!std::ranges::all_of(change.base.only_in_total, remains)) return "";
  std::string largest;
  for (const std::string& id : change.changed) {
    if (change.unmatched.contains(id) && change.head.AlwaysLaunches(id) &&
        change.head.TotalTimeOf(id) > change.head.TotalTimeOf(largest)) {
      largest = id;
    }
  }
  return largest;
}

double LaunchesOfReplacement(const TraceChange& change) {
  return LaunchesOf(change.head, change.replacement);
}

bool FailsAsSlower(const CaseReport& row) {
  return row.verdict() == CaseReport::REGRESSION ||
         (row.verdict() == CaseReport::INCONCLUSIVE && row.change() > row.tolerance());
}

void Excuse(CaseReport::Verdict verdict, const std::string& why, CaseReport& row,
            Judgement& judgement) {
  row.set_verdict(verdict);
  row.set_fails(false);
  row.set_message(why);
  row.clear_metrics();
  judgement.unsettled.erase(row.id());
}

void ExcuseLaunches(const TraceChange& change, const CaseReport& total, CaseReport& row,
                    Judgement& judgement) {
  if (row.verdict() != CaseReport::REGRESSION) return;
  if (change.head.launches_vary || change.base.launches_vary) {
    return Excuse(CaseReport::NOT_GATED, row.message() + ", but it differs between processes", row,
                  judgement);
  }
  const double cost = kLaunchCostNs * static_cast<double>(row.head().counts().launches() -
                                                          row.base().counts().launches());
  const double allowed = total.tolerance() * change.base.total_ns +
                         std::max(0.0, change.base.total_ns - change.head.total_ns);
  const std::string why = absl::StrCat(row.message(), "; at ", FormatDuration(kLaunchCostNs),
                                       " each, those added cost ", cost > allowed ? "more" : "less",
                                       " than the total may rise");
  cost > allowed ? row.set_message(why) : Excuse(CaseReport::PASS, why, row, judgement);
}

// Only a saving that noise cannot explain counts.
bool SavingsPay(const TraceChange& change, const CaseReport& total,
                const std::vector<CaseReport*>& kernels) {
  if (total.head().has_counts()) return !total.fails();
  double saved = std::max(0.0, ChangedTime(change, change.base) -
                                   ChangedTime(change, change.head) * (1 + total.tolerance()));
  double added = 0;
  for (const CaseReport* row : kernels) {
    if (!row->base().has_time_ns() || !row->head().has_time_ns()) continue;
    const double rise =
        (row->head().time_ns() - row->base().time_ns()) * LaunchesOf(change.head, row->id());
    if (FailsAsSlower(*row)) added += std::max(0.0, rise);
    if (row->verdict() == CaseReport::IMPROVED && !change.changed.contains(row->id()))
      saved -= rise;
  }
  // What it takes over may cost the kernel as much as it cost before.
  return saved > 0 && added <= saved * (1 + total.tolerance());
}

}  // namespace

double Trace::TotalTimeOf(const std::string& id) const {
  const auto found = kernels.find(id);
  return found == kernels.end() ? 0 : found->second.TotalTime();
}

bool Trace::AlwaysLaunches(const std::string& id) const {
  const auto found = kernels.find(id);
  return found != kernels.end() && found->second.in_every_process;
}

Traces TracesOf(const Measurements& side) {
  Traces traces;
  for (const auto& [id, c] : side.cases) {
    if (c.trace_part != TRACED_TOTAL || !c.Usable()) continue;
    traces[c.op].total_id = id;
    traces[c.op].total_ns = Describe(c).time_ns();
  }
  for (const auto& [id, c] : side.cases) {
    if (!traces.contains(c.op) || !c.Usable()) continue;
    Trace& trace = traces[c.op];
    if (c.trace_part == TRACED_LAUNCHES) trace.launches_vary = CountsVary(c.launch_counts);
    if (c.trace_part != TRACED_KERNEL) continue;
    const size_t processes = side.cases.at(trace.total_id).processes.size();
    trace.kernels[id] = {
        .description = c.launches.kernels(0),
        .time_ns = Describe(c).time_ns(),
        .launches = std::accumulate(c.launch_counts.begin(), c.launch_counts.end(), 0.0) /
                    static_cast<double>(processes),
        .in_every_process = c.processes.size() == processes,
        .launches_vary = CountsVary(c.launch_counts)};
  }
  return traces;
}

Traces TracesOf(const Policy& policy, const CaseFilter& expected) {
  Traces traces;
  for (const auto& [id, stored] : policy.entries()) {
    if (stored.entry->trace_part() != TRACED_TOTAL || !stored.HasBaseline()) continue;
    traces[stored.op].total_id = id;
    traces[stored.op].total_ns = stored.entry->time_ns();
    for (const Launches::Kernel& kernel : stored.entry->launches().kernels()) {
      if (!policy.For(kernel.name()).HasBaseline())
        traces[stored.op].only_in_total.insert(kernel.name());
    }
  }
  for (const auto& [id, stored] : policy.entries()) {
    const CaseThreshold& entry = *stored.entry;
    if (entry.trace_part() != TRACED_KERNEL || entry.launches().kernels().empty() ||
        !stored.HasBaseline() || !traces.contains(stored.op) || !expected.Matches(stored.op, id)) {
      continue;
    }
    const Launches::Kernel& kernel = entry.launches().kernels(0);
    traces[stored.op].kernels[id] = {kernel, entry.time_ns(),
                                     static_cast<double>(kernel.launches())};
  }
  return traces;
}

double ResolvableTolerance(const CaseMeasurements& c, double time_ns, double tolerance) {
  if (c.trace_part != TRACED_KERNEL || c.launch_counts.empty()) return tolerance;
  const auto launches = static_cast<double>(std::ranges::max(c.launch_counts));
  return std::max(tolerance, (kSlackPerLaunchNs + kSlackInAllNs / launches) / time_ns);
}

bool IsOccasional(const Traces& traces, const std::string& id, const CaseMeasurements& c) {
  const auto found = traces.find(c.op);
  return c.trace_part == TRACED_KERNEL && c.Usable() && found != traces.end() &&
         !found->second.AlwaysLaunches(id);
}

double TraceChange::PooledTime(const Trace& side) const {
  return ChangedTime(*this, side) / LaunchesOfReplacement(*this);
}

CaseMeasurements TraceChange::Pooled(const Measurements& side, const Trace& trace) const {
  CaseMeasurements pooled;
  pooled.trace_part = TRACED_KERNEL;
  pooled.launch_counts = {static_cast<uint64_t>(std::ceil(LaunchesOfReplacement(*this)))};
  pooled.processes = side.cases.at(trace.total_id).processes;
  std::map<int, double> by_process;
  for (const std::string& id : changed) {
    if (!trace.kernels.contains(id)) continue;
    const CaseMeasurements& c = side.cases.at(id);
    for (size_t i = 0; i < c.times_ns.size(); ++i) {
      by_process[c.processes[i]] += c.times_ns[i] * static_cast<double>(c.launch_counts[i]);
    }
  }
  for (const int process : pooled.processes) {
    pooled.AddRepetitions({by_process[process] / LaunchesOfReplacement(*this)});
  }
  return pooled;
}

// The kernels of one process tend to be slow together, so their noise is added and not averaged.
CaseThreshold TraceChange::PooledBaseline(const Policy& policy) const {
  CaseThreshold pooled;
  pooled.set_time_ns(PooledTime(base));
  pooled.set_noise_percent(SumOver(changed, [&](const std::string& id) {
    return policy.For(id).entry->noise_percent() * base.TotalTimeOf(id) / ChangedTime(*this, base);
  }));
  pooled.set_processes(policy.For(base.total_id).entry->processes());
  return pooled;
}

TraceChanges CompareTraces(const Traces& base, const Traces& head) {
  TraceChanges changes;
  for (const auto& [op, after] : head) {
    const auto before = base.find(op);
    if (before == base.end() || (before->second.total_ns > 0) != (after.total_ns > 0)) continue;
    TraceChange& change = changes[op] = {before->second, after};
    FindChangedKernels(change);
    change.replacement = ReplacementIn(change);
  }
  return changes;
}

void ExcuseMovedWork(const std::string& op, const TraceChange& change, Judgement& judgement) {
  const CaseReport* total = nullptr;
  std::vector<CaseReport*> kernels, others;
  for (CaseReport& row : *judgement.report.mutable_cases()) {
    if (row.op() != op) continue;
    if (row.id() == change.head.total_id) {
      total = &row;
    } else {
      (change.head.kernels.contains(row.id()) ? kernels : others).push_back(&row);
    }
  }
  if (total == nullptr) return;
  for (CaseReport* row : others) {
    if (row->head().has_counts()) ExcuseLaunches(change, *total, *row, judgement);
  }
  if (!change.work_moved || !SavingsPay(change, *total, kernels)) return;
  for (CaseReport* row : kernels) {
    // Fewer iterations of a program's loop must not pay for a slower kernel in it.
    const bool launched_less_or_more = row->head().has_time_ns() &&
                                       change.changed.contains(row->id()) &&
                                       !change.unmatched.contains(row->id());
    if (!FailsAsSlower(*row) || launched_less_or_more) continue;
    Excuse(CaseReport::PASS, "work has moved between kernels, and what the others save pays for it",
           *row, judgement);
  }
}

}  // namespace kernelgate::perf_gates
