#include "kernelgate/runtime/emu/stale_reads.h"

#include <cstring>
#include <unordered_map>
#include <utility>
#include <vector>

#include "kernelgate/runtime/emu/call_watch.h"
#include "kernelgate/runtime/emu/happens_before.h"

namespace kernelgate::emu::internal {
namespace {

// Of an address that nothing has read since these writes.
struct OldValues {
  Value before_last;
  // The first of an unbroken run of atomic additions, or else the last write.
  Stamp first;
  Value before_first;
  bool is_sum;
};

struct State {
  std::unordered_map<uintptr_t, OldValues> old_values;
  std::vector<Value> present_values;
  Moment last_atomic = {};
  uintptr_t last_atomic_address = 0;
};

// Never destroyed: static objects may launch late.
State& TheState() {
  static auto& state = *new State;
  return state;
}

// The block added to a sum and then counted itself at another address, so it takes the sum to be
// complete. Without fences, other blocks' additions may still be on their way.
bool TrustsACounter(uintptr_t address, const Stamp& write) {
  const State& state = TheState();
  return IsOfRunningBlock(write) && IsOfRunningBlock(state.last_atomic.stamp) &&
         state.last_atomic_address != address && state.last_atomic.Follows(write);
}

}  // namespace

Value::Value(Span from) : span(from), releases(ReleasedAt(from.begin)) {
  std::memcpy(bytes, span.data(), span.bytes);
}

void Value::Store() const { std::memcpy(span.data(), bytes, span.bytes); }

void Serve(const Value& old) {
  TheState().present_values.emplace_back(old.span);
  old.Store();
  serves_old_values = true;
}

void ForgetOldValues() { TheState() = {}; }

void KeepOldValue(Span span, const Stamp& write, Semantics semantics) {
  if (call_watch == nullptr) return;
  State& state = TheState();
  if (write.Is(Access::kAtomic)) {
    state.last_atomic = Moment::Of(write);
    state.last_atomic_address = span.begin;
  }
  const Value value(span);
  const OldValues fresh = {value, write, value, semantics == Semantics::kAddition};
  OldValues& old = state.old_values.try_emplace(span.begin, fresh).first->second;
  if (old.is_sum && fresh.is_sum && !HappensBefore(old.first, write)) {
    old.before_last = value;
  } else {
    old = fresh;
  }
}

bool ServeOldValue(uintptr_t address, const Stamp& write, const Stamp& read) {
  State& state = TheState();
  const auto entry = state.old_values.extract(address);
  if (entry.empty()) return false;
  const OldValues& old = entry.mapped();
  const bool misses_last = !HappensBefore(write, read);
  if (!misses_last && (HappensBefore(old.first, read) || !TrustsACounter(address, write))) {
    return false;
  }
  const Value& value = misses_last ? old.before_last : old.before_first;
  Serve(value);
  // The old value may well satisfy a poll, as one of a flag's several states does.
  if (read.IsStrong()) Acquire(value.releases, read);
  const Stamp& missed = misses_last ? write : old.first;
  NoteFinding(call_watch->stale_reads, read.caller, [&] {
    return std::string("may miss the ") + missed.Noun() + Where(missed.caller) +
           ", as no __threadfence orders the two";
  });
  return true;
}

void RestorePresentValues() {
  const OutsideKernel outside;
  for (const Value& value : TheState().present_values) value.Store();
  TheState().present_values.clear();
  serves_old_values = false;
}

}  // namespace kernelgate::emu::internal
