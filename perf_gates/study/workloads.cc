#include "kernelgate/perf_gates/study/workloads.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/readers/read_results.h"

namespace kernelgate::perf_gates {
namespace {

constexpr int kSimulatedRepetitions = 3;
constexpr double kRepetitionNoise = 0.002;

absl::StatusOr<Recording> ReadText(const std::string& path) {
  KG_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  Recording recording;
  for (const auto line : absl::StrSplit(text, '\n', absl::SkipWhitespace())) {
    if (absl::ascii_isalpha(line[0])) recording.emplace_back();
    if (!absl::ascii_isdigit(line[0])) continue;
    if (recording.empty()) return absl::InvalidArgumentError(path + ": times come before any name");
    Repetitions& repetitions = recording.back().emplace_back();
    for (const auto word : absl::StrSplit(line, ' ')) {
      if (!absl::SimpleAtod(word, &repetitions.emplace_back()) || !(repetitions.back() > 0)) {
        return absl::InvalidArgumentError(path + ": '" + std::string(word) + "' is not a time");
      }
    }
  }
  return recording;
}

absl::StatusOr<Recording> ReadFolder(const std::string& path) {
  KG_ASSIGN_OR_RETURN(const std::vector<std::string> files, ListDirectory(path));
  std::map<std::string, Processes> cases;
  for (const std::string& file : files) {
    KG_ASSIGN_OR_RETURN(const Results results, ReadResultsFile(file));
    for (const CaseResult& c : results.cases()) {
      if (!c.samples_ns().empty())
        cases[c.id()].emplace_back(c.samples_ns().begin(), c.samples_ns().end());
    }
  }
  Recording recording;
  for (auto& [id, processes] : cases) recording.push_back(std::move(processes));
  return recording;
}

// The first of `order` become the base, and as many more the head.
Trial Take(const Recording& recording, const std::vector<size_t>& order, int processes) {
  Trial trial(recording.size());
  for (size_t c = 0; c < recording.size(); ++c) {
    for (int i = 0; i < processes; ++i) {
      trial[c].base.push_back(recording[c][order[i]]);
      trial[c].head.push_back(recording[c][order[processes + i]]);
    }
  }
  return trial;
}

double Uniform(double low, double high, std::mt19937_64& random) {
  return std::uniform_real_distribution(low, high)(random);
}

CaseTrial SimulateCase(const Simulation& simulation, const std::vector<bool>& head_first,
                       std::mt19937_64& random) {
  const double noise =
      std::exp(Uniform(std::log(simulation.least_noise), std::log(simulation.most_noise), random));
  const double slow_share =
      Uniform(0, 1, random) < simulation.two_mode_share ? Uniform(0.1, 0.9, random) : 0;
  const double gap = Uniform(0.05, 0.25, random);
  std::normal_distribution normal;
  std::student_t_distribution heavy(3.0);
  CaseTrial trial;
  const size_t total = 2 * head_first.size();
  for (size_t turn = 0; turn < total; ++turn) {
    const double offset = noise * (simulation.heavy_tails ? heavy(random) : normal(random));
    const double drift =
        simulation.drift * static_cast<double>(turn) / static_cast<double>(total - 1);
    const double time = 1e5 * (1 + drift) * std::exp(std::clamp(offset, -3.0, 3.0)) *
                        (Uniform(0, 1, random) < slow_share ? 1 + gap : 1);
    Repetitions repetitions(kSimulatedRepetitions);
    for (double& value : repetitions) value = time * (1 + kRepetitionNoise * normal(random));
    (head_first[turn / 2] == (turn % 2 == 0) ? trial.head : trial.base).push_back(repetitions);
  }
  return trial;
}

}  // namespace

absl::StatusOr<Recording> ReadRecording(const std::string& path) {
  KG_ASSIGN_OR_RETURN(Recording recording, IsDirectory(path) ? ReadFolder(path) : ReadText(path));
  const auto whole = [&](const Processes& c) { return c.size() == recording[0].size(); };
  if (recording.empty() || !std::ranges::all_of(recording, whole)) {
    return absl::InvalidArgumentError(path + ": every process must have timed the same cases");
  }
  return recording;
}

Workload Resampled(Recording recording) {
  return [recording = std::move(recording)](int processes, std::mt19937_64& random) {
    std::vector<size_t> order(recording[0].size());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    return Take(recording, order, processes);
  };
}

Workload BackToBack(Recording recording) {
  return [recording = std::move(recording)](int processes, std::mt19937_64& random) {
    std::vector<size_t> order(2 * static_cast<size_t>(processes));
    std::iota(order.begin(), order.end(), random() % (recording[0].size() - order.size() + 1));
    if (random() % 2 == 0) std::rotate(order.begin(), order.begin() + processes, order.end());
    return Take(recording, order, processes);
  };
}

Workload Simulated(const Simulation& simulation) {
  return [simulation](int processes, std::mt19937_64& random) {
    std::vector<bool> head_first(processes);
    // As `kernelgate ab` orders them.
    for (int i = 0; i < processes; ++i)
      head_first[i] = i % 2 == 0 ? random() % 2 == 0 : !head_first[i - 1];
    Trial trial(simulation.cases);
    for (CaseTrial& c : trial) c = SimulateCase(simulation, head_first, random);
    return trial;
  };
}

}  // namespace kernelgate::perf_gates
