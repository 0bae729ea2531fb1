#include "kernelgate/runtime/sim/block_runner.h"

#include <immintrin.h>

#include "kernelgate/runtime/sim/code_object.h"

namespace kernelgate::sim {
namespace {

// A wave that takes this many branches may be waiting for another, which then gets a turn.
constexpr int kBranchesPerTurn = 1024;
// Blocks that have all polled in this many turns each may be waiting for another launch.
constexpr uint64_t kTurnsOfAStall = 16;

void CheckWaits(const Wave& wave, const Instruction& instruction) {
  for (const Operand& operand : instruction.uses) {
    const Queue* queue = wave.pending.Awaited(operand);
    if (queue == nullptr) continue;
    const char file = operand.kind == Operand::kScalar    ? 's'
                      : operand.first < kFirstAccumulator ? 'v'
                                                          : 'a';
    const std::string first = std::to_string(operand.first % kFirstAccumulator);
    const std::string last = std::to_string(operand.first % kFirstAccumulator + operand.count - 1);
    throw Fault{"missing s_waitcnt " +
                std::string(*queue == Queue::kVectorMemory ? "vmcnt" : "lgkmcnt") +
                ": a load may still be writing " + file +
                (first == last ? first : "[" + first + ":" + last + "]")};
  }
}

}  // namespace

BlockRunner::BlockRunner(GridRun& run, SpareBlocks& spare)
    : run_(run),
      dispatch_(run.dispatch),
      code_(*dispatch_.kernel().code_object),
      spare_(spare),
      entry_(code_.InstructionAt(dispatch_.kernel().entry(),
                                 dispatch_.kernel().descriptor.wave_size())) {
  Kernel& kernel = dispatch_.kernel();
  worker_.memory = &run.memory;
  worker_.runs_harness = kernel.symbol.starts_with("_ZN10kernelgate7harness");
  checks_ = ChecksAreOn() && !worker_.runs_harness;
  reverses_waves_ = (run.options.schedule == runtime::Schedule::kReverse) != run.is_second;
  // A GPU starts blocks in order, and one that waits for another may rely on that.
  reverses_blocks_ = reverses_waves_ && !worker_.runs_harness && dispatch_.blocks() > 1 &&
                     !code_.DependsOnOrder(kernel);
  if (!run.options.counts_requests && !CountsAreWanted()) return;
  worker_.cost_model = std::ranges::find(
      emu::kDevices, kernel.descriptor.wave_size() == 32 ? std::string_view("gfx1100") : "gfx942",
      &emu::DeviceModel::imitates);
}

void BlockRunner::Run(size_t max_resident) {
  const unsigned host_mode = _mm_getcsr();
  _mm_setcsr(_MM_MASK_MASK);
  std::deque<Block> resident;
  uint64_t running = 0, polling_turns = 0;
  try {
    while (true) {
      if (resident.empty() ||
          (resident.size() < max_resident && code_.DependsOnOrder(dispatch_.kernel()))) {
        if (const uint64_t place = run_.next_block++; place < dispatch_.blocks())
          resident.push_front(Start(BlockAt(place)));
        if (resident.empty()) break;
      }
      running = resident.front().number;
      const uint64_t polls = worker_.polls + worker_.fences;
      if (TakeTurn(resident.front())) {
        if (checks_ && run_.shadow == nullptr) CheckEnded(resident.front());
        spare_.push_back(std::move(resident.front()));
        polling_turns = 0;
      } else {
        const bool has_polled = worker_.polls + worker_.fences != polls;
        polling_turns += has_polled;
        if (run_.may_stall && checks_ && polling_turns > kTurnsOfAStall * resident.size() &&
            !dispatch_.has_printed())
          Stall(resident);
        // Blocks usually wait for earlier ones, so those that spin go on in the usual order.
        if (run_.group > 1 && has_polled && resident.front().turns == 1) continue;
        resident.push_back(std::move(resident.front()));
      }
      resident.pop_front();
    }
  } catch (...) {
    error_ = {BlockAt(running), std::current_exception()};
    run_.next_block = dispatch_.blocks();
  }
  _mm_setcsr(host_mode);
}

uint64_t BlockRunner::BlockAt(uint64_t place) const {
  const uint64_t last = dispatch_.blocks() - 1;
  const uint64_t group = reverses_blocks_ ? dispatch_.blocks() : run_.group;
  // It is the first group that may be smaller.
  const uint64_t last_of_group = last - (last - place) / group * group;
  return last_of_group - place + (last_of_group < group ? 0 : last_of_group + 1 - group);
}

Block BlockRunner::Start(uint64_t number) {
  Block block = spare_.empty() ? Block() : std::move(spare_.back());
  if (!spare_.empty()) spare_.pop_back();
  block.number = number;
  block.turns = 0;
  block.shared.assign(dispatch_.shared_bytes(), static_cast<char>(run_.options.garbage));
  block.waves.resize(dispatch_.WavesOf(number));
  if (checks_) {
    block.history->StartBlock(block.shared.size());
    block.history->is_second_run = run_.is_second;
    block.global_history->StartBlock(block.waves.size(), run_.backup, run_.shadow);
  }
  for (int i = 0; auto& slot : block.waves) {
    if (slot == nullptr) slot = std::make_unique<Block::Slot>();
    dispatch_.StartWave(number, i++, slot->wave);
    slot->wave.worker = &worker_;
    slot->wave.shared = {AddressOf(block.shared.data()), block.shared.size()};
    slot->wave.history = checks_ && !block.shared.empty() ? block.history.get() : nullptr;
    slot->wave.global_history = checks_ ? block.global_history.get() : nullptr;
    slot->wave.order = checks_ ? block.global_history->order() : nullptr;
    slot->next = &entry_;
  }
  return block;
}

size_t BlockRunner::WaveInTurn(size_t turn, const Block& block, int barriers) const {
  const size_t waves = block.waves.size();
  if (reverses_waves_) turn = waves - 1 - turn;
  if (run_.options.schedule != runtime::Schedule::kShuffled) return turn;
  return (turn + block.number + barriers + 1) % waves;
}

// Waves that have ended do not hold up a barrier.
bool BlockRunner::TakeTurn(Block& block) {
  max_turns_ = std::max(max_turns_, ++block.turns);
  if (block.turns > run_.max_turns) throw Fault{"the block does not end"};
  for (int barriers = 0; barriers < kBranchesPerTurn; ++barriers) {
    bool running = false, waiting = false;
    for (size_t turn = 0; turn < block.waves.size(); ++turn) {
      const size_t i = WaveInTurn(turn, block, barriers);
      const Wave::State& state = block.waves[i]->wave.state;
      if (state == Wave::kRunning) RunAndExplain(block, i);
      running |= state == Wave::kRunning;
      waiting |= state == Wave::kAtBarrier;
    }
    if (running || !waiting) return !running;
    ++worker_.counts.barriers;
    block.history->PassBarrier();
    if (checks_) block.global_history->PassBarrier();
    for (const auto& slot : block.waves) {
      if (slot->wave.state == Wave::kAtBarrier) slot->wave.state = Wave::kRunning;
    }
  }
  return false;
}

void BlockRunner::RunWave(Wave& wave, Instruction*& at) {
  for (int branches = 0; branches < kBranchesPerTurn;) {
    if (checks_ && wave.pending.any()) CheckWaits(wave, *at);
    worker_.instruction = at->address;
    at->execute(wave);
    ++wave.instructions;
    if (at->count != nullptr) ++(worker_.counts.*at->count);
    const Wave::State state = wave.state;
    if (state == Wave::kEnded) {
      worker_.counts.instructions += wave.instructions;
      return;
    }
    if (state != Wave::kAtBarrier) wave.state = Wave::kRunning;
    if (state == Wave::kRetrying) return;
    if (state == Wave::kBranching || state == Wave::kJumping) {
      at = state == Wave::kJumping ? &code_.InstructionAt(wave.jump_address, wave.size)
                                   : Follow(at->target, *at->target_address, wave);
      ++branches;
      continue;
    }
    if (state == Wave::kSleeping && dispatch_.hostcalls() != nullptr)
      dispatch_.hostcalls()->Serve();
    at = Follow(at->next, at->end, wave);
    if (state != Wave::kRunning) return;
  }
}

void BlockRunner::RunAndExplain(Block& block, size_t wave_number) {
  Block::Slot& slot = *block.waves[wave_number];
  try {
    RunWave(slot.wave, slot.next);
  } catch (const Fault& fault) {
    throw Explained(fault, slot.next->address, block, wave_number);
  } catch (Unsupported& unsupported) {
    unsupported.message += Place(slot.next->address, block, wave_number);
    throw;
  }
}

Instruction* BlockRunner::Follow(Instruction*& link, uint64_t address, const Wave& wave) {
  if (link == nullptr) link = &code_.InstructionAt(address, wave.size);
  return link;
}

// The footprint tells what to undo.
void BlockRunner::Stall(std::deque<Block>& resident) {
  for (Block& block : resident) {
    block.global_history->PassBarrier();
    run_.footprint.Merge(block.global_history->footprint());
  }
  throw Stalled();
}

void BlockRunner::CheckEnded(Block& block) {
  GlobalHistory& history = *block.global_history;
  history.PassBarrier();
  std::optional<Conflict> between_blocks;
  {
    const std::lock_guard lock(run_.footprint_mutex);
    between_blocks = history.footprint().ConflictWith(run_.footprint);
    run_.shares_flag |= history.shares_flag() || history.footprint().SharesFlagWith(run_.footprint);
    run_.footprint.Merge(history.footprint());
    run_.counts_arrivals |= history.counts_arrivals();
    run_.blocks_overlap |= run_.is_parallel && between_blocks;
  }
  if (block.history->suspicion) Suspect(*block.history->suspicion, block);
  if (history.conflict()) Report(*history.conflict(), "wave", block);
  if (between_blocks && !run_.is_parallel) Report(*between_blocks, "block", block);
}

void BlockRunner::Report(const Conflict& conflict, const char* other, const Block& block) {
  if (!RacesAreChecked()) return;
  if (code_.DependsOnOrder(dispatch_.kernel())) {
    run_.needs_shadow = true;
    return;
  }
  const Fault fault = conflict.Describe(run_.memory, other);
  if (conflict.severity == Conflict::kCertain)
    throw Explained(fault, conflict.site.instruction, block, conflict.site.wave);
  Suspect({fault, conflict.site.instruction, static_cast<int>(conflict.site.wave)}, block);
}

void BlockRunner::Suspect(const Suspicion& suspicion, const Block& block) {
  if (suspicion_ || run_.is_second) return;
  Fault fault = Explained(suspicion.fault, suspicion.instruction, block, suspicion.wave);
  // Work with atomics or flags may rightly give other results in another order.
  if (code_.DependsOnOrder(dispatch_.kernel())) throw Fault(fault);
  suspicion_ = {BlockAt(block.number), std::move(fault)};
}

std::string BlockRunner::Place(uint64_t instruction, const Block& block, size_t wave_number) const {
  const Size3 index = dispatch_.BlockIndex(block.number);
  return "\n  at " + code_.Describe(instruction) + "\n  in wave " + std::to_string(wave_number) +
         " of block (" + std::to_string(index[0]) + "," + std::to_string(index[1]) + "," +
         std::to_string(index[2]) + ") of " + NameOf(dispatch_.kernel());
}

Fault BlockRunner::Explained(Fault fault, uint64_t instruction, const Block& block,
                             size_t wave_number) const {
  if (fault.other_instruction != 0)
    fault.message += "\n  first at " + code_.Describe(fault.other_instruction);
  fault.message += Place(instruction, block, wave_number);
  return fault;
}

}  // namespace kernelgate::sim
