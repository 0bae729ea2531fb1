// The flags that more than one of kernelgate, the profiler and the CPU runner take.

#ifndef KERNELGATE_COMMON_SHARED_FLAGS_H_
#define KERNELGATE_COMMON_SHARED_FLAGS_H_

#include <string>
#include <vector>

#include "kernelgate/common/command_line.h"

namespace kernelgate {

inline void AddOpFlag(Command& command, std::vector<std::string>& ops,
                      const char* help = "Only this op; may be repeated") {
  command.List("--op", "NAME", ops, help);
}

inline void AddCaseFlag(Command& command, std::vector<std::string>& globs) {
  command.List("--case", "GLOB", globs, "Only cases whose id matches; may be repeated");
}

inline void AddSuiteFlag(Command& command, std::vector<std::string>& suites,
                         const char* help = "Only the cases of this suite; may be repeated") {
  command.List("--suite", "NAME", suites, help);
}

inline void AddTierFlag(
    Command& command, std::string& tier,
    const char* help =
        "Which cases; those that only full has need no stored baseline (presubmit)") {
  command.OneOf("--tier", {"presubmit", "full"}, tier, help);
}

inline void AddShardFlag(Command& command, int& number, int& count, const char* help) {
  command.Part("--shard", number, count, help);
}

inline void AddDeviceFlag(Command& command, std::string& device,
                          const char* help = "A device's key, such as sm_90-h100, or its ordinal") {
  command.Text("--device", "KEY", device, help);
}

inline void AddTagFlag(Command& command, std::string& tag,
                       const char* help = "A name for the environment, kept with the results") {
  command.Text("--tag", "NAME", tag, help);
}

// A gate drives a measuring program, which is a perf test or the CPU runner, with these.
inline void AddMeasuringFlags(Command& command, std::string& plan, std::string& measure,
                              std::string& cases_file) {
  command.Text("--plan", "FILE", plan, "Write the devices and their cases here");
  command.Text("--measure", "FILE", measure,
               "Verify and time the cases, and write the results here");
  command.Text("--cases-file", "FILE", cases_file, "Only the cases listed here, an id a line");
}

}  // namespace kernelgate

#endif  // KERNELGATE_COMMON_SHARED_FLAGS_H_
