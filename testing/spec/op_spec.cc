#include "kernelgate/testing/op_spec.h"

#include <algorithm>
#include <utility>

namespace kernelgate {
namespace {

using testing::Parameter;
using testing::Purpose;

struct Registration {
  const char* name;
  const char* label;
  void (*describe)(Op&);
};

std::vector<Registration>& Registrations() {
  static std::vector<Registration> registrations;
  return registrations;
}

}  // namespace

Op& Op::Doc(std::string text) {
  spec_.doc = std::move(text);
  return *this;
}

Op& Op::Types(const std::vector<DType>& types) {
  std::vector<std::string> names(types.size());
  std::transform(types.begin(), types.end(), names.begin(), NameOf);
  return Choice("dtype", std::move(names), "element type");
}

Op& Op::Choice(std::string name, std::vector<std::string> choices, std::string help) {
  spec_.parameters.push_back(
      {std::move(name), Parameter::Kind::kChoice, std::move(help), std::move(choices)});
  return *this;
}

Op& Op::Size(std::string name, std::string help, std::optional<int64_t> fallback) {
  spec_.parameters.push_back(
      {std::move(name), Parameter::Kind::kSize, std::move(help), {}, fallback});
  return *this;
}

Op& Op::Real(std::string name, std::string help, std::optional<double> fallback) {
  spec_.parameters.push_back(
      {std::move(name), Parameter::Kind::kReal, std::move(help), {}, fallback});
  return *this;
}

Op& Op::List(std::string name, std::string help, std::optional<std::vector<int64_t>> fallback) {
  spec_.parameters.push_back(
      {std::move(name), Parameter::Kind::kList, std::move(help), {}, std::move(fallback)});
  return *this;
}

Op& Op::Variants(std::vector<std::string> names) {
  spec_.variants = std::move(names);
  return *this;
}

Op& Op::Peer(std::string name) {
  spec_.peers.push_back(std::move(name));
  return *this;
}

Op& Op::Test(std::string cases, Where where) {
  spec_.cases.push_back({Purpose::kTest, std::move(cases), Cache::kCold, where});
  return *this;
}

Op& Op::GpuTest(std::string cases, Where where) {
  spec_.cases.push_back({Purpose::kGpuTest, std::move(cases), Cache::kCold, where});
  return *this;
}

Op& Op::Perf(std::string cases, Cache cache, Where where) {
  spec_.cases.push_back({Purpose::kPerf, std::move(cases), cache, where});
  return *this;
}

Op& Op::Suite(std::string name, std::string cases, Cache cache, Where where) {
  spec_.cases.push_back({Purpose::kPerf, std::move(cases), cache, where, std::move(name)});
  return *this;
}

Op& Op::Counted(std::string cases, Where where) {
  spec_.cases.push_back({Purpose::kCounted, std::move(cases), Cache::kCold, where});
  return *this;
}

Op& Op::Full(std::string cases, Cache cache, Where where) {
  spec_.cases.push_back({Purpose::kFull, std::move(cases), cache, where});
  return *this;
}

Op& Op::Define(std::function<void(const Params&, Problem&)> define) {
  spec_.define = std::move(define);
  return *this;
}

Op& Op::DefineOnCpu(std::function<void(const Params&, cpu::Problem&)> define) {
  spec_.define_on_cpu = std::move(define);
  return *this;
}

namespace testing {

bool RegisterOp(const char* name, const char* label, void (*describe)(Op&)) {
  Registrations().push_back({name, label, describe});
  return true;
}

const std::vector<OpSpec>& RegisteredOps() {
  // Ops are described at first use, so that they can read constants from other files.
  static const std::vector<OpSpec> ops = [] {
    std::vector<OpSpec> specs;
    for (const Registration& registration : Registrations()) {
      Op op(specs.emplace_back(OpSpec{registration.name, registration.label}));
      registration.describe(op);
    }
    std::sort(specs.begin(), specs.end(),
              [](const OpSpec& a, const OpSpec& b) { return a.name < b.name; });
    return specs;
  }();
  return ops;
}

}  // namespace testing
}  // namespace kernelgate
