#include "kernelgate/runtime/sim/isa/global_history.h"

#include <algorithm>

namespace kernelgate::sim {

void GlobalHistory::StartBlock(size_t waves, Backup& backup, Shadow* shadow) {
  waves_.resize(waves);
  for (Footprint& wave : waves_) wave.Clear();
  block_.Clear();
  conflict_.reset();
  backup_ = &backup;
  shadow_ = shadow;
  order_ = shadow == nullptr ? nullptr : std::make_unique<BlockOrder>(shadow->order(), waves);
  may_lock_ = has_written_ = shares_flag_ = counts_arrivals_ = false;
}

void GlobalHistory::PassBarrier() {
  if (order_) return order_->PassBarrier();
  const bool may_race =
      !may_lock_ && waves_.size() > 1 && std::ranges::any_of(waves_, &Footprint::has_writes);
  for (Footprint& wave : waves_) {
    if (may_race) {
      const auto found = wave.ConflictWith(since_barrier_);
      if (found && (!conflict_ || found->severity > conflict_->severity)) conflict_ = found;
      shares_flag_ |= wave.SharesFlagWith(since_barrier_);
      if (&wave != &waves_.back()) since_barrier_.Merge(wave);
    }
    block_.Merge(wave);
    wave.Clear();
  }
  since_barrier_.Clear();
  may_lock_ = false;
}

void GlobalHistory::NoteSharedAtomic() {
  may_lock_ = true;
  if (order_) order_->PassBarrier();
}

GlobalHistory::Recorder::Recorder(GlobalHistory& history, const GlobalAccess& access)
    : history_(history), use_(access.use), site_(access.site), polls_(access.polls) {
  history.counts_arrivals_ |= history.has_written_ && access.modifies && access.polls;
  history.has_written_ |= use_ == Footprint::kWritten || use_ == Footprint::kAtomic;
  if (history.order_) history.shadow_->BeginInstruction(*history.order_, access);
}

void GlobalHistory::Recorder::StartLine(U64 line) {
  if (bytes_ != 0) {
    Shadow* shadow = history_.shadow_;
    // A launch that is run again may write elsewhere, and that too must be undone.
    Footprint& footprint = shadow != nullptr ? shadow->footprint() : history_.waves_[site_.wave];
    const bool is_atomic = use_ == Footprint::kAtomic;
    if ((shadow == nullptr || is_atomic || use_ == Footprint::kWritten) &&
        footprint.Add(use_, line_, bytes_, is_atomic ? 0 : changed_, site_))
      history_.backup_->Save(line_);
    if (shadow != nullptr) {
      shadow->Touch(line_, bytes_, changed_);
    } else if (is_atomic && polls_ && changed_ == 0) {
      footprint.Add(Footprint::kPolled, line_, bytes_, 0, site_);
    }
  }
  line_ = line;
  bytes_ = changed_ = 0;
}

}  // namespace kernelgate::sim
