// Lets one build hold every mutant. KERNELGATE_MUTANT gives the number of the one that is active.

#ifndef KERNELGATE_BENCHMARKS_MUTATION_SWITCH_H_
#define KERNELGATE_BENCHMARKS_MUTATION_SWITCH_H_

#include <type_traits>

namespace kernelgate::mutation {

// With this number no mutant is active, and each test's reach is recorded.
inline constexpr int kTracing = -1;

// As a constant it gets none of the emulator's memory hooks.
extern const int active asm("kernelgate_active_mutant");

enum class Reach : char { kNone, kSameValue, kOtherValue };

// An object file names this variable if and only if the compiler kept the mutant's code.
template <int kNumber>
inline Reach mutant_reach = Reach::kNone;

void NoteReach(int number, Reach* so_far, bool differs);

// None of these is constexpr, so a place that the compiler must evaluate does not compile.
template <int kNumber>
[[gnu::always_inline]] inline bool IsActive(bool differs = true) {
  if (active == kTracing) NoteReach(kNumber, &mutant_reach<kNumber>, differs);
  return active == kNumber;
}

template <int kNumber, class T>
[[gnu::always_inline]] inline T Choose(T original, std::type_identity_t<T> mutated) {
  bool differs = true;
  if constexpr (std::is_scalar_v<T>) differs = original != mutated;
  if constexpr (std::is_floating_point_v<T>) {
    differs = differs || __builtin_signbit(original) != __builtin_signbit(mutated);
  }
  return IsActive<kNumber>(differs) ? mutated : original;
}

}  // namespace kernelgate::mutation

#endif  // KERNELGATE_BENCHMARKS_MUTATION_SWITCH_H_
