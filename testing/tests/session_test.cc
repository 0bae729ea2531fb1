#include "kernelgate/testing/device/session.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/testing/tests/fixture.h"

namespace kernelgate::testing {
namespace {

using Mode = DeviceLock::Mode;

class LockTest : public ::testing::Test {
 protected:
  void SetUp() override { setenv("KERNELGATE_LOCK_DIR", folder_.path().c_str(), 1); }
  void TearDown() override { unsetenv("KERNELGATE_LOCK_DIR"); }

  // Whether another process could take the file's lock now.
  bool IsFree(int operation, const std::string& file = "gpu-0.lock") const {
    const int descriptor = open((folder_.path() + "/kernelgate-" + file).c_str(), O_RDONLY);
    const bool free = descriptor < 0 || flock(descriptor, operation | LOCK_NB) == 0;
    close(descriptor);
    return free;
  }

 private:
  TemporaryDirectory folder_ = *TemporaryDirectory::Create();
};

TEST_F(LockTest, TestsShareADeviceAndTimedRunsDoNot) {
  {
    const auto first = KG_CATCH(DeviceLock::Acquire("gpu:0", Mode::kShared));
    const auto second = KG_CATCH(DeviceLock::Acquire("gpu:0", Mode::kShared));
    EXPECT_TRUE(first.ok() && second.ok());
    EXPECT_FALSE(IsFree(LOCK_EX));
    EXPECT_TRUE(KG_CATCH(DeviceLock::Acquire("gpu:1", Mode::kExclusive)).ok());
  }
  EXPECT_TRUE(IsFree(LOCK_EX));
  const auto timed = KG_CATCH(DeviceLock::Acquire("gpu:0", Mode::kExclusive));
  EXPECT_FALSE(IsFree(LOCK_SH));
}

TEST_F(LockTest, WaitingTimedRunGoesBeforeLaterTests) {
  std::optional<DeviceLock> test(*KG_CATCH(DeviceLock::Acquire("gpu:0", Mode::kShared)));
  std::atomic<bool> timed = false;
  std::thread timed_run([&] {
    const auto lock = KG_CATCH(DeviceLock::Acquire("gpu:0", Mode::kExclusive));
    timed = lock.ok();
  });
  while (IsFree(LOCK_EX, "gpu-0.queue")) std::this_thread::yield();
  std::thread later_test([&] {
    const auto lock = KG_CATCH(DeviceLock::Acquire("gpu:0", Mode::kShared));
    EXPECT_TRUE(timed);
  });
  EXPECT_FALSE(timed);
  test.reset();
  timed_run.join();
  later_test.join();
}

TEST_F(LockTest, KillingTheHolderFreesTheLock) {
  int ready[2];
  ASSERT_EQ(pipe(ready), 0);
  const pid_t holder = fork();
  if (holder == 0) {
    const auto lock = KG_CATCH(DeviceLock::Acquire("gpu:0", Mode::kExclusive));
    if (write(ready[1], "!", 1) == 1) pause();
    _exit(1);
  }
  char byte = 0;
  ASSERT_EQ(read(ready[0], &byte, 1), 1);
  EXPECT_FALSE(IsFree(LOCK_SH));
  kill(holder, SIGKILL);
  waitpid(holder, nullptr, 0);
  EXPECT_TRUE(IsFree(LOCK_EX));
}

TEST_F(LockTest, SessionOnAGpuHoldsItsLock) {
  auto devices = ChooseDevices("");
  ASSERT_TRUE(devices.ok()) << devices.status();
  devices->front().emulated = false;
  devices->front().unit_id = "gpu:0";
  const auto session = Session::Open(devices->front(), Mode::kExclusive, {});
  ASSERT_TRUE(session.ok()) << session.status();
  EXPECT_FALSE(IsFree(LOCK_SH));
}

TEST_F(LockTest, FolderThatCannotBeUsedIsAnError) {
  setenv("KERNELGATE_LOCK_DIR", "/no/such/folder", 1);
  EXPECT_THAT(KG_CATCH(DeviceLock::Acquire("gpu:0", Mode::kShared)).status(),
              FailsWith(absl::StatusCode::kNotFound, "cannot lock /no/such/folder/"));
}

TEST(ChooseDevicesTest, WrongDeviceIsAnErrorAndNeverAFallback) {
  std::vector<runtime::DeviceInfo> gpus(2);
  gpus[0].key = "sm_90-h200";
  gpus[1].key = "sm_80-a100";
  gpus[1].ordinal = 1;
  EXPECT_EQ(ChooseDevices(gpus, "")->size(), 1);
  EXPECT_EQ(ChooseDevices(gpus, "sm_80-a100")->front().ordinal, 1);
  EXPECT_EQ(ChooseDevices(gpus, "1")->front().key, "sm_80-a100");
  EXPECT_THAT(ChooseDevices(gpus, "sm_90-h100").status(),
              FailsWith(absl::StatusCode::kNotFound, "0 (sm_90-h200), 1 (sm_80-a100)"));
  EXPECT_FALSE(ChooseDevices({}, "").ok());
}

}  // namespace
}  // namespace kernelgate::testing
