#include "kernelgate/runtime/sim/scheduler.h"

#include <cxxabi.h>
#include <sched.h>

#include <deque>
#include <thread>

#include "kernelgate/runtime/sim/block_runner.h"
#include "kernelgate/runtime/sim/code_object.h"

namespace kernelgate::sim {
namespace {

// Starting threads, and decoding all of a kernel for them, does not pay for fewer waves.
constexpr uint64_t kMinParallelWaves = 32;

size_t HostThreads() {
  if (const char* chosen = std::getenv(kThreadsVariable)) return std::max(std::atoi(chosen), 1);
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof(cpus), &cpus) == 0
             ? CPU_COUNT(&cpus)
             : std::max(std::thread::hardware_concurrency(), 1U);
}

// It is kept between launches for its allocations.
struct Workspace {
  std::vector<SpareBlocks> spare = std::vector<SpareBlocks>(HostThreads());
  Backup backup;
  Footprint footprint;
};

// It is never destroyed, because a program may launch a kernel as it exits.
Workspace& TheWorkspace() {
  static auto& workspace = *new Workspace;
  return workspace;
}

struct Outcome {
  Counts counts;
  std::set<uint64_t> unwritten_reads;
  uint64_t max_turns = 0;
  std::optional<Finding<std::exception_ptr>> error;
  std::optional<Finding<Fault>> suspicion;
  bool blocks_overlap = false, needs_shadow = false;
};

// Blocks start in order and each runs to its end, so the first that fails is always found.
template <typename T>
void KeepFirst(std::optional<Finding<T>>& first, const std::optional<Finding<T>>& other) {
  if (other && (!first || other->place < first->place)) first = other;
}

// A second run is given the outcome of the first.
Outcome RunGrid(const Dispatch& dispatch, const AddressSpace& memory, const LaunchOptions& options,
                size_t threads, size_t max_resident, const Outcome* first = nullptr,
                Shadow* shadow = nullptr) {
  Workspace& workspace = TheWorkspace();
  if (shadow == nullptr) workspace.footprint.Clear();
  GridRun run = {dispatch, memory, options, workspace.backup, workspace.footprint, threads > 1};
  run.shadow = shadow;
  if (first != nullptr) {
    run.is_second = true;
    run.max_turns = 2 * first->max_turns;
  }
  std::deque<BlockRunner> runners;
  for (size_t i = 0; i < threads; ++i) runners.emplace_back(run, workspace.spare[i]);
  {
    std::vector<std::jthread> helpers;
    for (size_t i = 1; i < threads; ++i) helpers.emplace_back([&, i] { runners[i].Run(1); });
    runners[0].Run(threads > 1 ? 1 : max_resident);
  }
  Outcome outcome;
  outcome.counts.launches = 1;
  outcome.blocks_overlap = run.blocks_overlap;
  outcome.needs_shadow = run.needs_shadow;
  for (const BlockRunner& runner : runners) {
    outcome.counts += runner.worker().counts;
    outcome.unwritten_reads.insert(runner.worker().unwritten_reads.begin(),
                                   runner.worker().unwritten_reads.end());
    outcome.max_turns = std::max(outcome.max_turns, runner.max_turns());
    KeepFirst(outcome.error, runner.error());
    KeepFirst(outcome.suspicion, runner.suspicion());
  }
  return outcome;
}

size_t ThreadsFor(const Dispatch& dispatch, const LaunchOptions& options) {
  // With no checks, nothing would notice blocks that race and so do other work on several threads.
  const bool is_counted = options.counts_requests || CountsAreWanted();
  const size_t threads = std::min<uint64_t>(TheWorkspace().spare.size(), dispatch.blocks());
  const bool is_serial = threads == 1 || (is_counted && !ChecksAreOn()) ||
                         dispatch.blocks() * dispatch.WavesOf(0) < kMinParallelWaves ||
                         dispatch.kernel().code_object->DependsOnOrder(dispatch.kernel());
  return is_serial ? 1 : threads;
}

}  // namespace

int BlocksPerComputeUnit(const Chip& chip, uint64_t threads, uint64_t shared_bytes) {
  const uint64_t wave = chip.wave_size;
  return static_cast<int>(std::min(kThreadsPerComputeUnit / ((threads + wave - 1) / wave * wave),
                                   chip.shared_bytes / std::max<uint64_t>(shared_bytes, 1)));
}

std::string NameOf(const Kernel& kernel) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(kernel.symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return name != nullptr && kernel.symbol.starts_with("_Z") ? name.get() : kernel.symbol;
}

std::string DescribeInstruction(const Kernel& kernel, uint64_t address) {
  return kernel.code_object->Describe(address) + " of " + NameOf(kernel);
}

Counts RunLaunch(const Launch& launch, AddressSpace& memory, const LaunchOptions& options) {
  const Dispatch dispatch(launch, memory);
  const size_t max_resident =
      size_t{kComputeUnits} * BlocksPerComputeUnit(launch.kernel->code_object->chip(),
                                                   Volume(launch.block), dispatch.shared_bytes());
  Backup& backup = TheWorkspace().backup;
  Footprint& footprint = TheWorkspace().footprint;
  backup.Clear();
  size_t threads = ThreadsFor(dispatch, options);
  Outcome outcome = RunGrid(dispatch, memory, options, threads, max_resident);
  if (outcome.blocks_overlap && !outcome.error) {
    backup.Restore(footprint);
    threads = 1;
    outcome = RunGrid(dispatch, memory, options, threads, max_resident);
  }
  for (const uint64_t read : outcome.unwritten_reads) {
    if (options.unwritten_reads != nullptr) options.unwritten_reads->emplace(read, launch.kernel);
  }
  if (outcome.error) std::rethrow_exception(outcome.error->fault);
  if (outcome.needs_shadow) {
    backup.Restore(footprint);
    if (dispatch.hostcalls() != nullptr) dispatch.hostcalls()->RestartSilently();
    CodeObject& code = *launch.kernel->code_object;
    Shadow shadow(memory, footprint,
                  {code.chip().hides_releases(), code.PollsPlainly(*launch.kernel),
                   dispatch.hostcalls() != nullptr ? dispatch.hostcalls()->memory() : Span()});
    if (const auto error =
            RunGrid(dispatch, memory, options, 1, max_resident, nullptr, &shadow).error)
      std::rethrow_exception(error->fault);
  }
  if (outcome.suspicion) {
    const uint64_t results = backup.Digest(footprint);
    backup.Restore(footprint);
    if (RunGrid(dispatch, memory, options, threads, max_resident, &outcome).error ||
        backup.Digest(footprint) != results) {
      throw Fault(outcome.suspicion->fault);
    }
  }
  // Another stream's launch may get the same addresses.
  for (const Span span : dispatch.OwnMemory()) footprint.Forget(span);
  return outcome.counts;
}

const Footprint& LastFootprint() { return TheWorkspace().footprint; }

}  // namespace kernelgate::sim
