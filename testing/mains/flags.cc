#include "kernelgate/testing/mains/flags.h"

#include <cstdio>

#include "kernelgate/common/duration_flag.h"

namespace kernelgate::testing {

void RunFlags::AddTo(Command& command) {
  AddCaseFlag(command, globs);
  AddDeviceFlag(command, device);
  command.Seed(seed_, "The seed of the random inputs (1)");
  AddDurationFlag(command, "--timeout", timeout_, "How long until a kernel counts as hung (60s)");
  command.Count("--guard-bytes", 0, guard_bytes_,
                "Poison on each side of a tensor (4096); 0 lets a memory checker see stray reads");
}

SessionOptions RunFlags::session() const {
  SessionOptions options = {.guard_bytes = guard_bytes_};
  if (seed_) options.seed = *seed_;
  if (timeout_) options.timeout_seconds = absl::ToDoubleSeconds(*timeout_);
  return options;
}

void ConsumeFlags(CommandLine& line, void (*initialize)(int* argc, char** argv)) {
  std::vector<char*> argv = {line.command.front().data()};
  for (std::string& argument : line.arguments) argv.push_back(argument.data());
  int argc = static_cast<int>(argv.size());
  argv.push_back(nullptr);
  initialize(&argc, argv.data());
  line.arguments = std::vector<std::string>(argv.begin() + 1, argv.begin() + argc);
}

int ReportError(const absl::Status& status) {
  std::fprintf(stderr, "kernelgate: %s\n", std::string(status.message()).c_str());
  return kExitCouldNotJudge;
}

}  // namespace kernelgate::testing
