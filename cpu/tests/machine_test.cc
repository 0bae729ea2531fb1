#include "kernelgate/cpu/machine.h"

#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "gtest/gtest.h"
#include "kernelgate/cpu/kernels/builds.h"
#include "kernelgate/cpu/kernels/engine.h"

namespace kernelgate::cpu {
namespace {

const std::string kHart =
    "processor\t: 0\nhart\t\t: 0\nisa\t\t: rv64imafdcv_zicsr\nmmu\t\t: sv39\n";

std::string KeyOf(const std::string& cpuinfo, const std::string& board = "") {
  return Machine{RiscvProcessor(cpuinfo, board), "rvv256", 8}.Key();
}

TEST(Machine, AKeyHasTheInstructionSetTheModelAndTheThreads) {
  const Processor xeon = {"Intel(R) Xeon(R) Platinum 8480C CPU, family 6, model 143"};
  EXPECT_EQ((Machine{xeon, "avx512", 16}.Key()), "avx512-intel-xeon-platinum-8480c-6-143-16t");
}

TEST(Machine, ABoardIsKeyedByWhateverNameItsKernelGives) {
  EXPECT_EQ(KeyOf(kHart + "uarch\t\t: spacemit,x60\n"), "rvv256-spacemit-x60-8t");
  EXPECT_EQ(KeyOf(kHart + "model name      : Spacemit(R) X60\n"), "rvv256-spacemit-x60-8t");
  EXPECT_EQ(KeyOf(kHart + "mvendorid\t: 0x5b7\nmarchid\t\t: 0x0\nmimpid\t\t: 0x1\n"),
            "rvv256-0x5b7-0x0-0x1-8t");
}

TEST(Machine, EverySignOfAnEmulatorCounts) {
  const std::string emulated = "emulated-rvv256-8t";
  // qemu-user shows the host's file until version 8.1, and then one of its own.
  EXPECT_EQ(KeyOf("processor\t: 0\nmodel name\t: AMD EPYC\n"), emulated);
  EXPECT_EQ(KeyOf(kHart + "uarch\t\t: qemu\n"), emulated);
  EXPECT_EQ(KeyOf(kHart + "mvendorid\t: 0x5b7\n", std::string("riscv-virtio\0", 13)), emulated);
  EXPECT_EQ(KeyOf(kHart + "mvendorid\t: 0x0\nmarchid\t\t: 0x2a\n"), emulated);
  EXPECT_EQ(KeyOf(""), emulated);
}

TEST(Machine, X86IsEmulatedUnderQemuOrRosettaButNotUnderKvm) {
  EXPECT_EQ(X86Emulator("AMD EPYC", "TCGTCGTCGTCG"), "CPUID names QEMU");
  EXPECT_EQ(X86Emulator("VirtualApple @ 2.50GHz", ""), "CPUID names Rosetta");
  EXPECT_EQ(X86Emulator("QEMU Virtual CPU version 2.5+", "KVMKVMKVM"), "");
}

TEST(Machine, AQuotaLimitsTheThreads) {
  EXPECT_EQ(ThreadsUnderQuota(64, "450000 100000\n"), 4);
  EXPECT_EQ(ThreadsUnderQuota(64, "50000\n100000\n"), 1);
  EXPECT_EQ(ThreadsUnderQuota(2, "450000 100000\n"), 2);
  for (const char* none : {"max 100000\n", "-1\n100000\n", "", "1 0"}) {
    EXPECT_EQ(ThreadsUnderQuota(64, none), 64);
  }
}

TEST(Engine, SharesCoverARangeOnceAndStartOnAGrain) {
  for (const int threads : {1, 2, 5}) {
    Engine engine(ScalarKernels(), threads);
    for (const int count : {1, 16, 17, 47, 1000}) {
      std::vector<int> visits(count);
      engine.Split(count, 16, [&](Share share) {
        EXPECT_EQ(share.first % 16, 0);
        for (int64_t i = 0; i < share.count; ++i) ++visits.at(share.first + i);
      });
      EXPECT_EQ(visits, std::vector<int>(count, 1));
    }
  }
}

TEST(Engine, WakesThreadsThatHaveGoneToSleep) {
  Engine engine(ScalarKernels(), 2);
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  std::thread::id ran_on[2];
  engine.Split(2, 1, [&](Share share) { ran_on[share.first] = std::this_thread::get_id(); });
  EXPECT_EQ(ran_on[0], std::this_thread::get_id());
  EXPECT_NE(ran_on[1], ran_on[0]);
  EXPECT_NE(ran_on[1], std::thread::id());
}

}  // namespace
}  // namespace kernelgate::cpu
