// Compares two traces of a program, whose kernels may have been renamed, reshaped, fused or split.
// docs/any-program.md states the rules.

#ifndef KERNELGATE_PERF_GATES_VERDICT_TRACE_H_
#define KERNELGATE_PERF_GATES_VERDICT_TRACE_H_

#include <map>
#include <set>
#include <string>

#include "kernelgate/perf_gates/verdict/judge.h"

namespace kernelgate::perf_gates {

// One side's trace, from its processes or from its baselines. A trace of counts has no times.
struct Trace {
  struct Kernel {
    Launches::Kernel description;
    double time_ns = 0;   // of one launch
    double launches = 0;  // the mean over all processes
    // An autotuner may choose another kernel in each process, or launch one more often.
    bool in_every_process = true;
    bool launches_vary = false;

    double TotalTime() const { return launches * time_ns; }
  };

  std::string total_id;
  double total_ns = 0;
  bool launches_vary = false;
  std::map<std::string, Kernel> kernels;  // by id
  // Kernels that were too noisy or too rare for a baseline. They are not new, but have no time.
  std::set<std::string> only_in_total;

  // These give zero, or false, for a kernel that the trace lacks.
  double TotalTimeOf(const std::string& id) const;
  bool AlwaysLaunches(const std::string& id) const;
};

// By op. A trace whose total is not usable is left out.
using Traces = std::map<std::string, Trace>;
Traces TracesOf(const Measurements& side);
Traces TracesOf(const Policy& policy, const CaseFilter& expected = {});

// `tolerance`, or more for a traced kernel so short that the tracer cannot resolve that much.
double ResolvableTolerance(const CaseMeasurements& c, double time_ns, double tolerance);

// Whether the case is a traced kernel that only some processes launch.
bool IsOccasional(const Traces& traces, const std::string& id, const CaseMeasurements& c);

struct TraceChange {
  Trace base;
  Trace head;
  // The kernels that some process of either side lacks. They cannot be compared one by one.
  std::set<std::string> unmatched = {};
  // Those, but for the base's `only_in_total`; and those now launched more or less often.
  std::set<std::string> changed = {};
  // Whether a kernel is gone or is launched less often, so that another may have taken its work.
  bool work_moved = false;
  // The largest new kernel, under whose id the changed kernels are compared as one. It is empty if
  // they make more launches than before, as their work may then have come from any other kernel.
  std::string replacement = "";

  // Of the changed kernels together, for each launch of the replacement.
  double PooledTime(const Trace& side) const;
  CaseMeasurements Pooled(const Measurements& side, const Trace& trace) const;
  CaseThreshold PooledBaseline(const Policy& policy) const;
};

// For each op that both sides have traced.
using TraceChanges = std::map<std::string, TraceChange>;
TraceChanges CompareTraces(const Traces& base, const Traces& head);

// Passes a slower kernel that has taken over the work of others, and more launches that cost less
// than the total's tolerance.
void ExcuseMovedWork(const std::string& op, const TraceChange& change, Judgement& judgement);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_VERDICT_TRACE_H_
