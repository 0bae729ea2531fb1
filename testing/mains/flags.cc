#include "kernelgate/testing/mains/flags.h"

#include <cstdio>

namespace kernelgate::testing {

void RunFlags::AddTo(Command& command) {
  command.List("--case", "GLOB", globs, "Only cases whose id matches; may be repeated");
  command.Text("--device", "KEY", device, "A device's key, such as sm_90-h100, or its ordinal");
  command.Seed(seed_, "Of the random inputs (1)");
  command.Duration("--timeout", timeout_, "How long until a kernel counts as hung (60s)");
  command.Count("--guard-bytes", 0, guard_bytes_,
                "Poison on each side of a tensor (4096); 0 lets a memory checker see stray reads");
}

void RunFlags::AddOpsTo(Command& command) {
  command.List("--op", "NAME", ops, "Only this op; may be repeated");
}

void RunFlags::AddSuitesTo(Command& command) {
  command.List("--suite", "NAME", suites, "Only the cases of this suite; may be repeated");
}

void RunFlags::AddTagTo(Command& command) {
  command.Text("--tag", "NAME", tag, "A name for the environment, kept with the results");
}

void RunFlags::AddTierTo(Command& command, const std::string& help) {
  command.OneOf("--tier", {"presubmit", "full"}, tier_name, help);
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
  return 2;
}

}  // namespace kernelgate::testing
