#include "kernelgate/testing/timing/environment.h"

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"

namespace kernelgate::testing {
namespace {

// The commit is in a file beside the program, so that a new commit relinks nothing.
std::string Commit() {
  if (const char* commit = std::getenv("KERNELGATE_COMMIT")) return commit;
  std::error_code ignored;
  const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe", ignored);
  for (const std::filesystem::path& path :
       {self.parent_path().parent_path() / "BUNDLE",
        std::filesystem::path(self.string() + ".runfiles") / KERNELGATE_COMMIT_RUNFILE}) {
    std::ifstream file(path);
    constexpr char kKey[] = "commit: ";
    for (std::string line; std::getline(file, line);) {
      if (absl::StartsWith(line, kKey)) return line.substr(sizeof(kKey) - 1);
    }
  }
  return "";
}

}  // namespace

Environment DescribeEnvironment(const runtime::DeviceInfo& device, const std::string& tag) {
  Environment environment;
  DeviceIdentity& identity = *environment.mutable_device();
  identity.set_key(device.key);
  identity.set_backend(device.backend);
  identity.set_architecture(device.architecture);
  identity.set_product(device.product);
  identity.set_compute_units(device.compute_units);
  identity.set_unit_id(device.unit_id);

  std::array<char, 256> host = {};
  gethostname(host.data(), host.size() - 1);
  environment.set_host(host.data());
  environment.set_commit(Commit());
  environment.set_runtime_version(device.runtime_version);
  environment.set_driver_version(device.driver_version);
  environment.set_compiler(device.compiler);
  environment.set_tag(tag);
  environment.set_date(absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::Now(), absl::UTCTimeZone()));
  return environment;
}

}  // namespace kernelgate::testing
