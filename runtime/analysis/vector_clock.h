// The work that is known to come before some point: for each stream, the time of the last such
// work.

#ifndef KERNELGATE_RUNTIME_ANALYSIS_VECTOR_CLOCK_H_
#define KERNELGATE_RUNTIME_ANALYSIS_VECTOR_CLOCK_H_

#include <algorithm>
#include <cstdint>
#include <map>

namespace kernelgate::analysis {

// Times start at 1.
template <typename Stream>
class VectorClock {
 public:
  uint64_t TimeOf(Stream stream) const {
    const auto known = times_.find(stream);
    return known == times_.end() ? 0 : known->second;
  }
  bool Covers(const VectorClock& other) const {
    return std::ranges::all_of(other.times_,
                               [&](const auto& each) { return TimeOf(each.first) >= each.second; });
  }

  void Advance(Stream stream, uint64_t time) { times_[stream] = std::max(times_[stream], time); }
  void Merge(const VectorClock& other) {
    for (const auto& [stream, time] : other.times_) Advance(stream, time);
  }

 private:
  std::map<Stream, uint64_t> times_;
};

}  // namespace kernelgate::analysis

#endif  // KERNELGATE_RUNTIME_ANALYSIS_VECTOR_CLOCK_H_
