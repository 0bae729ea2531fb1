// Exits with 0 if two files hold the same code, and with 1 if not: same_code ROOT FILE ROOT FILE

#include "kernelgate/common/files.h"
#include "kernelgate/perf_gates/device_code/object_digest.h"

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  const auto digest = [&](int at) -> absl::StatusOr<uint64_t> {
    const absl::StatusOr<std::string> bytes = kernelgate::ReadFile(argv[at + 1]);
    if (!bytes.ok()) return bytes.status();
    return kernelgate::perf_gates::ObjectDigest(*bytes, {argv[at]});
  };
  const absl::StatusOr<uint64_t> one = digest(1), other = digest(3);
  return !one.ok() || !other.ok() ? 2 : *one != *other;
}
