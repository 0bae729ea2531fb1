#include "kernelgate/perf_gates/verdict/shard.h"

#include <cstdint>

#include "absl/strings/str_cat.h"

namespace kernelgate::perf_gates {
namespace {

// FNV-1a, since the library's hashes may differ between hosts.
std::string Digest(const std::string& text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char c : text) hash = (hash ^ c) * 0x100000001b3;
  return absl::StrCat(absl::Hex(hash, absl::kZeroPad16));
}

}  // namespace

void Shard::Mark(const std::string& suite, Report& report) const {
  if (!IsSet()) return;
  Report::Shard& mark = *report.mutable_shard();
  mark.set_number(number);
  mark.set_count(count);
  mark.set_group(group);
  mark.set_total(Total());
  mark.set_suite_digest(Digest(suite));
}

}  // namespace kernelgate::perf_gates
