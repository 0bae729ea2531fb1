// Caches a case's reference values, so that the emulated devices of one process compute them once.

#ifndef KERNELGATE_TESTING_VERIFY_SHARED_WORK_H_
#define KERNELGATE_TESTING_VERIFY_SHARED_WORK_H_

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "kernelgate/testing/verify/expected.h"

namespace kernelgate::testing {

class SharedWork {
 public:
  bool HasPassed(const std::string& case_id) const { return passed_.contains(case_id); }
  void NotePassed(const std::string& case_id) { passed_.insert(case_id); }

  // A reference may depend on the device, so `probe` is a sample of it on this one. Returns the
  // values that were kept with the very same sample, or null.
  std::shared_ptr<const Expected> Find(const std::string& key, const Expected& probe) const;
  // Does nothing once the memory that it may take is full.
  void Keep(const std::string& key, const Expected& probe, std::shared_ptr<const Expected> whole);

 private:
  std::set<std::string> passed_;
  std::map<std::pair<std::string, uint64_t>, std::shared_ptr<const Expected>> references_;
  int64_t kept_elements_ = 0;
};

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_VERIFY_SHARED_WORK_H_
