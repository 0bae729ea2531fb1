#include "kernelgate/perf_gates/verdict/shard.h"

#include <cstdint>

#include "absl/strings/str_cat.h"

namespace kernelgate::perf_gates {

// FNV-1a, since the library's hashes may differ between hosts.
std::string Digest(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char c : text) hash = (hash ^ c) * 0x100000001b3;
  return absl::StrCat(absl::Hex(hash, absl::kZeroPad16));
}

void Shard::Mark(const std::string& suite, Report& report, const std::string& programs,
                 const std::string& policy) const {
  if (!IsSet()) return;
  Report::Shard& mark = *report.mutable_shard();
  mark.set_number(number);
  mark.set_count(count);
  mark.set_group(group);
  mark.set_total(Total());
  mark.set_suite_digest(Digest(suite));
  mark.set_programs_digest(Digest(programs));
  mark.set_policy_digest(Digest(policy));
}

}  // namespace kernelgate::perf_gates
