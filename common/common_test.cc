#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "gtest/gtest.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/subprocess.h"

namespace kernelgate {
namespace {

class Files : public ::testing::Test {
 protected:
  TemporaryDirectory folder_ = *TemporaryDirectory::Create();
  std::string path_ = folder_.path() + "/file";
};

TEST_F(Files, WritingCreatesFoldersAndLeavesNoDraft) {
  ASSERT_TRUE(WriteFileAtomically(path_ + "/a/b", std::string("x\0y", 3)).ok());
  EXPECT_EQ(*ReadFile(path_ + "/a/b"), std::string("x\0y", 3));
  EXPECT_EQ(RunProcess({"ls", "-A", path_ + "/a"})->out, "b\n");
}

TEST_F(Files, WritingFollowsLinksAndKeepsPermissions) {
  ASSERT_TRUE(WriteFileAtomically(path_, "old").ok());
  ASSERT_EQ(chmod(path_.c_str(), 0640), 0);
  ASSERT_EQ(symlink(path_.c_str(), (path_ + ".link").c_str()), 0);
  ASSERT_TRUE(WriteFileAtomically(path_ + ".link", "new").ok());
  EXPECT_EQ(*ReadFile(path_), "new");
  struct stat info;
  ASSERT_EQ(stat(path_.c_str(), &info), 0);
  EXPECT_EQ(info.st_mode & 0777, 0640u);
}

TEST_F(Files, ErrorsNameTheFile) {
  EXPECT_EQ(ReadFile(path_).status().message(), path_ + ": cannot read: No such file or directory");
  EXPECT_FALSE(ReadFile(folder_.path()).ok());
  EXPECT_FALSE(WriteFileAtomically(folder_.path(), "x").ok());
  ASSERT_TRUE(WriteFileAtomically(path_, "12345").ok());
  EXPECT_EQ(ReadFile(path_, 4).status().message(), path_ + ": larger than the limit of 4 bytes");
  EXPECT_EQ(ReadFile("/dev/zero", 9).status().message(),
            "/dev/zero: larger than the limit of 9 bytes");
}

TEST(Subprocess, CapturesOutputAndExitCode) {
  const ProcessResult result =
      *RunProcess({"sh", "-c", "echo $A$HOME; pwd; echo why >&2; exit 3"},
                  {.directory = "/", .environment = {{"A", "a"}, {"HOME", {}}}});
  EXPECT_EQ(result.out, "a\n/\n");
  EXPECT_EQ(result.Describe(), "exited with 3: why");
}

TEST(Subprocess, ReportsAMissingProgramAndASignal) {
  EXPECT_TRUE(absl::IsNotFound(RunProcess({"/no/such/program"}).status()));
  EXPECT_EQ(RunProcess({"sh", "-c", "kill -KILL $$"})->signal, SIGKILL);
}

TEST(Subprocess, EndsAProgramThatOutstaysItsLimit) {
  const ProcessResult result = *RunProcess({"sleep", "1000"}, {.timeout = absl::Milliseconds(20)});
  EXPECT_FALSE(result.ok());
  EXPECT_EQ(result.Describe(), "timed out");
}

TEST(Subprocess, ALongLogKeepsItsEndsInLittleMemory) {
  const auto peak_kilobytes = [] {
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  };
  const auto before = peak_kilobytes();
  const ProcessResult result = *RunProcess(
      {"sh", "-c", "log() { echo a; head -c 150000000 /dev/zero; echo z; }; log; log >&2"},
      {.out_is_log = true});
  EXPECT_LT(peak_kilobytes() - before, 50'000);
  const std::string zeros(kLogEndBytes - 2, '\0');
  const std::string expected = "a\n" + zeros + "\n[147902852 bytes left out]\n" + zeros + "z\n";
  EXPECT_TRUE(result.ok() && result.out == expected && result.err == expected);
}

TEST(Subprocess, OutputThatIsNoLogIsWholeOrAnError) {
  EXPECT_TRUE(RunProcess({"head", "-c", "9000000", "/dev/zero"})->out ==
              std::string(9'000'000, '\0'));
  EXPECT_EQ(RunProcess({"cat", "/dev/zero"}).status(),
            absl::ResourceExhaustedError(
                "cat /dev/zero printed over 128 MiB, which is too much to read"));
}

TEST(Subprocess, NeitherAFloodNorADaemonKeepsUsWaiting) {
  EXPECT_TRUE(
      RunProcess({"yes"}, {.timeout = absl::Milliseconds(20), .out_is_log = true})->timed_out);
  const ProcessResult result = *RunProcess({"sh", "-c", "sleep 1000 & echo $!"});
  EXPECT_EQ(kill(std::stoi(result.out), SIGKILL), 0);
}

TEST(Subprocess, AnInterruptCancelsTheWait) {
  const auto interrupted = [] {
    CatchInterrupts();
    const auto result = RunProcess({"sh", "-c", "kill -INT $PPID; exec sleep 1000"});
    _exit(absl::IsCancelled(result.status()) ? CaughtInterrupt() : 0);
  };
  EXPECT_EXIT(interrupted(), ::testing::ExitedWithCode(SIGINT), "");
}

TEST(ShellQuote, AShellGivesBackTheSameWord) {
  EXPECT_EQ(ShellQuote("--case=gemm/f16"), "--case=gemm/f16");
  for (const std::string word : {"", "a b", "it's", "$HOME", "`x`", "*", "~", "a\nb", "\\", "é#"}) {
    EXPECT_EQ(RunProcess({"sh", "-c", ShellJoin({"printf", "[%s]", word})})->out, "[" + word + "]");
  }
}

}  // namespace
}  // namespace kernelgate
