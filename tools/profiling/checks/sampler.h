// Samples a case's inputs and references on the host. It never fills a whole tensor but for
// ExpectHost, so a case of gigabytes costs no more than the few elements that are sampled.

#ifndef KERNELGATE_TOOLS_PROFILING_CHECKS_SAMPLER_H_
#define KERNELGATE_TOOLS_PROFILING_CHECKS_SAMPLER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "kernelgate/perf_gates/proto/checks.pb.h"
#include "kernelgate/testing/problem/definition.h"

namespace kernelgate::profiler {

// Those of CaseChecks.tensors, in its order.
std::vector<testing::TensorState*> RecordedTensors(const testing::Definition& definition);

class CaseSampler {
 public:
  // Describes the tensors in `checks`. An input that matches one of `like` gets that one's values.
  CaseSampler(testing::Definition definition, CaseChecks& checks, const CaseChecks& like);

  std::vector<std::string> StressPasses() const;
  // An empty name is the random pass. Without `references`, it has only inputs and tolerances.
  PassChecks Sample(const std::string& stress, bool references);
  // Whether the references of the last Sample took long.
  bool costly() const;
  // Whether this tensor is an output, or an input whose values change the reference's.
  bool ResultNeeds(int tensor);

 private:
  // What decides an input's random values.
  struct Source {
    uint64_t seed;
    Range range;
  };

  void GiveValues(const std::string& stress);
  void StandInForLayerOutputs();
  ReferenceSamples SampleReference(const testing::Expectation& expectation, bool references,
                                   bool host_references) const;
  ConditionSamples SampleCondition(const testing::Condition& condition, bool references) const;
  int PositionOf(const Tensor& tensor) const;

  testing::Definition definition_;
  std::vector<testing::TensorState*> tensors_;
  std::vector<Source> sources_;
  std::vector<std::unique_ptr<testing::TensorState>> stand_ins_;
  double reads_ = 0;
};

}  // namespace kernelgate::profiler

#endif  // KERNELGATE_TOOLS_PROFILING_CHECKS_SAMPLER_H_
