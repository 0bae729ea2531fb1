#include "kernelgate/testing/verify/shared_work.h"

#include <bit>

namespace kernelgate::testing {
namespace {

// This many values take 200 MB.
constexpr int64_t kMaxKeptElements = int64_t{1} << 23;

uint64_t HashOfProbe(const Expected& probe) {
  uint64_t hash = 0;
  for (size_t i = 0; i < probe.numbers.size(); ++i) {
    hash = harness::Hash(hash, probe.numbers[i]);
    hash = harness::Hash(hash, std::bit_cast<uint64_t>(probe.values[i].value));
    hash = harness::Hash(hash, std::bit_cast<uint64_t>(probe.values[i].error));
  }
  return hash;
}

}  // namespace

std::shared_ptr<const Expected> SharedWork::Find(const std::string& key,
                                                 const Expected& probe) const {
  const auto found = references_.find({key, HashOfProbe(probe)});
  return found == references_.end() ? nullptr : found->second;
}

void SharedWork::Keep(const std::string& key, const Expected& probe,
                      std::shared_ptr<const Expected> whole) {
  const int64_t elements = std::ssize(whole->numbers);
  if (kept_elements_ + elements > kMaxKeptElements) return;
  kept_elements_ += elements;
  references_[{key, HashOfProbe(probe)}] = std::move(whole);
}

}  // namespace kernelgate::testing
