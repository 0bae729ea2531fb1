// One host thread's share of a launch. It runs blocks, and gives their waves turns.

#ifndef KERNELGATE_RUNTIME_SIM_BLOCK_RUNNER_H_
#define KERNELGATE_RUNTIME_SIM_BLOCK_RUNNER_H_

#include <atomic>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "kernelgate/runtime/sim/isa/global_history.h"
#include "kernelgate/runtime/sim/isa/instruction.h"
#include "kernelgate/runtime/sim/isa/shared_history.h"
#include "kernelgate/runtime/sim/scheduler.h"

namespace kernelgate::sim {

struct Block {
  struct Slot {
    Wave wave;
    Instruction* next;
  };
  uint64_t number = 0;
  uint64_t turns = 0;
  std::vector<char> shared;
  std::unique_ptr<SharedHistory> history = std::make_unique<SharedHistory>();
  std::unique_ptr<GlobalHistory> global_history = std::make_unique<GlobalHistory>();
  std::vector<std::unique_ptr<Slot>> waves;
};

// Waves are large, so each host thread keeps its ended blocks for later launches.
using SpareBlocks = std::vector<Block>;

// What the host threads share while they run all the blocks of a launch once.
struct GridRun {
  const Dispatch& dispatch;
  const AddressSpace& memory;
  const LaunchOptions& options;
  Backup& backup;
  // It has the blocks that have ended.
  Footprint& footprint;
  bool is_parallel;
  // A second run takes blocks and waves in the opposite order, so that each racing read gets the
  // other value.
  bool is_second = false;
  // A block that takes more is a fault.
  uint64_t max_turns = UINT64_MAX;
  // If it is set, the launch is being run again, and adds only its writes to the footprint.
  Shadow* shadow = nullptr;
  // Each group of this many blocks starts from its last, as blocks that are resident together may.
  uint64_t group = 1;
  // Whether a launch whose blocks all spin ends with Stalled.
  bool may_stall = false;

  std::atomic<uint64_t> next_block = 0;
  std::mutex footprint_mutex = {};
  // Whether blocks that ran on several threads have a conflict. Timing then decides what it is.
  bool blocks_overlap = false;
  // Whether there is a conflict that a flag may order.
  bool needs_shadow = false;
  // See GlobalHistory.
  bool shares_flag = false, counts_arrivals = false;
};

// A fault, and its block's place in the order in which blocks start.
template <typename T>
struct Finding {
  uint64_t place;
  T fault;
};

class BlockRunner {
 public:
  BlockRunner(GridRun& run, SpareBlocks& spare);

  // A block that has not ended after its turn may wait for a later one, so another is then started.
  void Run(size_t max_resident);

  const Worker& worker() const { return worker_; }
  uint64_t max_turns() const { return max_turns_; }
  const std::optional<Finding<std::exception_ptr>>& error() const { return error_; }
  // It is the first read that races or strays.
  const std::optional<Finding<Fault>>& suspicion() const { return suspicion_; }

 private:
  // It also gives the place of a block's number.
  uint64_t BlockAt(uint64_t place) const;
  Block Start(uint64_t number);
  size_t WaveInTurn(size_t turn, const Block& block, int barriers) const;
  // Returns whether the block has ended.
  bool TakeTurn(Block& block);
  void RunWave(Wave& wave, Instruction*& at);
  void RunAndExplain(Block& block, size_t wave_number);
  Instruction* Follow(Instruction*& link, uint64_t address, const Wave& wave);

  [[noreturn]] void Stall(std::deque<Block>& resident);
  void CheckEnded(Block& block);
  void Report(const Conflict& conflict, const char* other, const Block& block);
  void Suspect(const Suspicion& suspicion, const Block& block);
  std::string Place(uint64_t instruction, const Block& block, size_t wave_number) const;
  Fault Explained(Fault fault, uint64_t instruction, const Block& block, size_t wave_number) const;

  GridRun& run_;
  const Dispatch& dispatch_;
  CodeObject& code_;
  SpareBlocks& spare_;
  Instruction& entry_;
  bool checks_ = false;
  bool reverses_waves_ = false, reverses_blocks_ = false;
  Worker worker_;
  uint64_t max_turns_ = 0;
  std::optional<Finding<std::exception_ptr>> error_;
  std::optional<Finding<Fault>> suspicion_;
};

}  // namespace kernelgate::sim

#endif  // KERNELGATE_RUNTIME_SIM_BLOCK_RUNNER_H_
