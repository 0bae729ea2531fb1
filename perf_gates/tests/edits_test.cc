#include "kernelgate/perf_gates/policy/edits.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "gtest/gtest.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/subprocess.h"

namespace kernelgate::perf_gates {
namespace {

class AllOrNone : public ::testing::Test {
 protected:
  void Put(const std::string& name, const std::string& text) const {
    ASSERT_TRUE(WriteFileAtomically(folder_.path() + "/" + name, text).ok());
  }
  // Hidden files are listed too.
  std::string Contents() const {
    return RunProcess({"sh", "-c", "grep -r '' . | sort"}, {.directory = folder_.path()})->out;
  }

  const TemporaryDirectory folder_ = *TemporaryDirectory::Create();
};

TEST_F(AllOrNone, AFailureAtEitherStepLeavesEveryFileAsItWas) {
  Put("changed", "old\n");
  Put("removed", "old\n");
  Put("folder/file", "other\n");
  const std::string before = Contents();
  // The first cannot be staged, the second cannot be committed, and the third cannot be removed.
  for (const FileEdit& failing :
       {FileEdit{"changed/x", "", "new\n"}, {"folder", "", "new\n"}, {"folder", "", ""}}) {
    const absl::Status status = ApplyEdits(
        folder_.path(),
        {{"removed", "old\n", ""}, {"changed", "old\n", "new\n"}, {"added", "", "new\n"}, failing});
    EXPECT_TRUE(std::string(status.message()).ends_with("; no file was changed")) << status;
    EXPECT_EQ(Contents(), before);
  }
}

TEST_F(AllOrNone, ASignalWaitsForTheLastFile) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const std::string folder = folder_.path() + "/" + std::to_string(number);
    std::vector<FileEdit> edits(20, {"", "", "new\n"});
    for (size_t i = 0; i < edits.size(); ++i) edits[i].path = std::to_string(i);
    const pid_t writer = fork();
    if (writer == 0) {
      signal(number, SIG_DFL);
      ApplyEdits(folder, edits).IgnoreError();
      while (true) pause();
    }
    // The folder is made for the first file.
    while (!PathExists(folder)) usleep(20);
    kill(writer, number);
    int status = 0;
    waitpid(writer, &status, 0);
    EXPECT_EQ(WTERMSIG(status), number);
    EXPECT_EQ(ListDirectory(folder)->size(), edits.size());
  }
}

}  // namespace
}  // namespace kernelgate::perf_gates
