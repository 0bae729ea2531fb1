#include "kernelgate/tools/cli/tests/scratch.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/subprocess.h"

namespace kernelgate::perf_gates {

namespace fs = std::filesystem;

::testing::AssertionResult Gave(const Outcome& outcome, int code,
                                std::initializer_list<std::string> parts) {
  if (outcome.code != code) {
    return ::testing::AssertionFailure() << "exit " << outcome.code << " after:\n" << outcome.text;
  }
  for (const std::string& part : parts) {
    if (!absl::StrContains(outcome.text, part)) {
      return ::testing::AssertionFailure() << "no \"" << part << "\" in:\n" << outcome.text;
    }
  }
  return ::testing::AssertionSuccess() << outcome.text;
}

std::string Offered(const Outcome& outcome, const std::string& verb) {
  const std::string label = "to " + verb + ": ";
  const size_t at = outcome.text.find(label);
  if (at == std::string::npos) {
    ADD_FAILURE() << "no command to " << verb << " in:\n" << outcome.text;
    return "false";
  }
  const size_t begin = at + label.size();
  return outcome.text.substr(begin, outcome.text.find('\n', begin) - begin);
}

Scratch::Scratch() {
  // Or, without a sandbox, commands would find the workspace that this test is in.
  Write("WORKSPACE", "");
  fs::create_directories(folder() + "/perf_gates/thresholds");
}

std::string Scratch::Built(const std::string& path) { return fs::absolute(path); }

Outcome Scratch::Sh(const std::string& command) const {
  const ProcessResult result = *RunProcess(
      {"env", "-i", "PATH=" + folder() + "/.home/bin:" + Built("tools") + ":" + std::getenv("PATH"),
       "HOME=" + folder() + "/.home", "TMPDIR=" + ::testing::TempDir(), "bash", "-c", command},
      {.directory = folder()});
  return {result.exit_code, result.out + result.err};
}

void Scratch::Write(const std::string& path, const std::string& text) const {
  ASSERT_TRUE(WriteFileAtomically(folder() + "/" + path, text).ok());
  if (text.starts_with("#!")) fs::permissions(folder() + "/" + path, fs::perms::owner_all);
}

std::string Scratch::Read(const std::string& path) const {
  return ReadFile(folder() + "/" + path).value_or("");
}

void Scratch::Fake(const std::string& path, const std::string& script) const {
  Write(path, "#!/bin/sh\nexec " + ShellQuote(Built("tools/cli/tests/fake_profiler")) +
                  " \"$0\" \"$@\"\n" + script + "\n");
  fs::remove(folder() + "/" + path + ".log");
}

void Scratch::FakeBundle(const std::string& path, const std::string& script) const {
  Write(path + "/BUNDLE", "");
  Fake(path + "/bin/profiler", script);
  Write(path + "/bin/kernelgate", "#!/bin/sh\nexec kernelgate \"$@\"\n");
}

int Scratch::TimesMeasured(const std::string& path, const std::string& id) const {
  const std::vector<std::string> ids = absl::StrSplit(Read(path + ".log"), absl::ByAnyChar(" \n"));
  return static_cast<int>(std::ranges::count(ids, id));
}

}  // namespace kernelgate::perf_gates
