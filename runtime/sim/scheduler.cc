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
  bool shares_flag = false, counts_arrivals = false, has_fence = false;
};

// Blocks start in order and each runs to its end, so the first that fails is always found.
template <typename T>
void KeepFirst(std::optional<Finding<T>>& first, const std::optional<Finding<T>>& other) {
  if (other && (!first || other->place < first->place)) first = other;
}

// What all the runs of a launch have in common.
struct Grid {
  const Dispatch& dispatch;
  const AddressSpace& memory;
  const LaunchOptions& options;
  size_t max_resident;
};

struct Manner {
  size_t threads = 1;
  bool may_stall = false;
  // A second run is given the outcome of the first.
  const Outcome* first = nullptr;
  Shadow* shadow = nullptr;
  bool starts_last_first = false;
};

Outcome RunGrid(const Grid& grid, const Manner& manner) {
  Workspace& workspace = TheWorkspace();
  const size_t threads = manner.threads;
  if (manner.shadow == nullptr) workspace.footprint.Clear();
  GridRun run = {grid.dispatch,    grid.memory,         grid.options,
                 workspace.backup, workspace.footprint, threads > 1};
  run.shadow = manner.shadow;
  run.may_stall = manner.may_stall && threads == 1;
  if (manner.first != nullptr) {
    run.is_second = true;
    run.max_turns = 2 * manner.first->max_turns;
  }
  if (manner.starts_last_first) run.group = grid.max_resident;
  // A block may wait for the first of the next group, which starts last.
  const size_t max_resident = grid.max_resident * (manner.starts_last_first ? 2 : 1);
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
  outcome.shares_flag = run.shares_flag;
  outcome.counts_arrivals = run.counts_arrivals;
  for (const BlockRunner& runner : runners) {
    outcome.has_fence |= runner.worker().fences != 0;
    outcome.counts += runner.worker().counts;
    outcome.unwritten_reads.insert(runner.worker().unwritten_reads.begin(),
                                   runner.worker().unwritten_reads.end());
    outcome.max_turns = std::max(outcome.max_turns, runner.max_turns());
    KeepFirst(outcome.error, runner.error());
    KeepFirst(outcome.suspicion, runner.suspicion());
  }
  return outcome;
}

bool IsCounted(const LaunchOptions& options) {
  return options.counts_requests || CountsAreWanted();
}

void Undo(const Grid& grid) {
  TheWorkspace().backup.Restore(TheWorkspace().footprint);
  if (Hostcalls* hostcalls = grid.dispatch.hostcalls()) hostcalls->RestartSilently();
}

// Undoes the launch, and runs it with a shadow. `shared` is null unless concurrent launches have it
// too. Returns whether a wave has read another's flag.
bool RunWithShadow(const Grid& grid, const Ancestry& ancestry, ShadowMemory* shared,
                   bool delays_flags = false, bool starts_last_first = false) {
  Undo(grid);
  const Hostcalls* hostcalls = grid.dispatch.hostcalls();
  Kernel& kernel = grid.dispatch.kernel();
  ShadowMemory own;
  ShadowMemory& memory = shared != nullptr ? *shared : own;
  memory.order.hides_releases = kernel.code_object->chip().hides_releases();
  memory.order.BeginLaunch(
      ancestry, [&kernel](U64 instruction) { return DescribeInstruction(kernel, instruction); });
  Shadow shadow(
      grid.memory, TheWorkspace().footprint, memory,
      {kernel.code_object->PollsPlainly(kernel),
       hostcalls != nullptr ? hostcalls->memory() : Span(), shared != nullptr, delays_flags});
  const Outcome outcome =
      RunGrid(grid, {.shadow = &shadow, .starts_last_first = starts_last_first});
  try {
    if (outcome.error) std::rethrow_exception(outcome.error->fault);
  } catch (Fault& fault) {
    if (delays_flags) fault.message += "\n  if a flag is set late. Does every reader wait for it?";
    throw;
  }
  return shadow.has_read_flag();
}

// Runs a launch that may hand data over again: first as it ran, and then with its flags set late.
// The results are usually those of the last, so that a program can tell if they depend on that.
// Returns whether it used the concurrent launches' shadow.
bool CheckFlags(const Grid& grid, const Outcome& outcome, const Concurrency& concurrency) {
  const Footprint& footprint = TheWorkspace().footprint;
  if (!RacesAreChecked() || footprint.pages().empty() || outcome.suspicion) return false;
  const bool may_hand_over =
      concurrency.shadow != nullptr &&
      (outcome.has_fence || footprint.has_polls() ||
       (concurrency.is_awaited && grid.dispatch.kernel().code_object->chip().hides_releases()));
  ShadowMemory* shared = may_hand_over ? concurrency.shadow : nullptr;
  const bool reads_flags = outcome.needs_shadow || may_hand_over
                               ? RunWithShadow(grid, concurrency.ancestry, shared)
                               : outcome.shares_flag;
  if (!reads_flags && !may_hand_over) return false;
  // The results must agree with what the first run printed. They also steer later launches, whose
  // counts must not depend on the checks.
  const bool keeps_first = grid.dispatch.has_printed() || IsCounted(grid.options);
  RunWithShadow(grid, concurrency.ancestry,
                keeps_first && outcome.counts_arrivals ? nullptr : shared,
                /*delays_flags=*/true, outcome.counts_arrivals);
  if (keeps_first && !may_hand_over) {
    Undo(grid);
    if (const auto error = RunGrid(grid, {}).error) std::rethrow_exception(error->fault);
  } else if (keeps_first && outcome.counts_arrivals) {
    // Other launches need the shadow of the run that stays, and only one with late flags leaves it.
    RunWithShadow(grid, concurrency.ancestry, shared, /*delays_flags=*/true);
  }
  return may_hand_over;
}

size_t ThreadsFor(const Dispatch& dispatch, const LaunchOptions& options) {
  // With no checks, nothing would notice blocks that race and so do other work on several threads.
  const size_t threads = std::min<uint64_t>(TheWorkspace().spare.size(), dispatch.blocks());
  const bool is_serial = threads == 1 || (IsCounted(options) && !ChecksAreOn()) ||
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

LaunchResult RunLaunch(const Launch& launch, AddressSpace& memory, const LaunchOptions& options,
                       const Concurrency& concurrency) {
  const Dispatch dispatch(launch, memory);
  const size_t max_resident =
      size_t{kComputeUnits} * BlocksPerComputeUnit(launch.kernel->code_object->chip(),
                                                   Volume(launch.block), dispatch.shared_bytes());
  const Grid grid = {dispatch, memory, options, max_resident};
  Backup& backup = TheWorkspace().backup;
  Footprint& footprint = TheWorkspace().footprint;
  backup.Clear();
  size_t threads = ThreadsFor(dispatch, options);
  Outcome outcome = RunGrid(grid, {.threads = threads, .may_stall = concurrency.may_stall});
  if (outcome.blocks_overlap && !outcome.error) {
    backup.Restore(footprint);
    threads = 1;
    outcome = RunGrid(grid, {});
  }
  for (const uint64_t read : outcome.unwritten_reads) {
    if (options.unwritten_reads != nullptr) options.unwritten_reads->emplace(read, launch.kernel);
  }
  try {
    if (outcome.error) std::rethrow_exception(outcome.error->fault);
  } catch (const Stalled&) {
    backup.Restore(footprint);
    throw;
  }
  const bool shares_shadow = CheckFlags(grid, outcome, concurrency);
  if (outcome.suspicion) {
    const uint64_t results = backup.Digest(footprint);
    backup.Restore(footprint);
    if (RunGrid(grid, {.threads = threads, .first = &outcome}).error ||
        backup.Digest(footprint) != results) {
      throw Fault(outcome.suspicion->fault);
    }
  }
  // Another stream's launch may get the same addresses.
  for (const Span span : dispatch.OwnMemory()) {
    footprint.Forget(span);
    if (shares_shadow) concurrency.shadow->Forget(span);
  }
  return {outcome.counts, shares_shadow};
}

const Footprint& LastFootprint() { return TheWorkspace().footprint; }

}  // namespace kernelgate::sim
