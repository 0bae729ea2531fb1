#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "kernelgate/tools/cli/tests/scratch.h"

namespace kernelgate::perf_gates {
namespace {

class Shards : public Scratch {
 protected:
  // Leaves out/1 to out/COUNT.
  void Split(const std::string& gate, int count) {
    Sh(absl::StrCat("for i in $(seq ", count, "); do kernelgate ", gate, " --shard=$i/", count,
                    " --out=out/$i; done"));
  }
  void Pair(const std::string& base, const std::string& head) {
    Fake("base", base);
    Fake("head", head);
  }

  const std::string kThree = "gemm/a 100\ngemm/b 200\ngemm/c 300";
};

TEST_F(Shards, EveryCaseIsInExactlyOne) {
  Pair(kThree, kThree);
  Split("ab base head", 2);
  EXPECT_TRUE(Gave(Sh("kernelgate merge out"), 0, {"in 2 shards", "3 cases: 3 passed"}));
  for (const char* id : {"gemm/a", "gemm/b", "gemm/c"}) EXPECT_EQ(TimesMeasured("head", id), 3);
  EXPECT_TRUE(Gave(Sh("kernelgate report out/2/report.json"), 0, {"shard 2/2", "1 case"}));
}

TEST_F(Shards, ThereMayBeMoreThanCases) {
  Pair(kThree, "gemm/a 100\ngemm/b 230\ngemm/c 300");
  Split("ab base head", 5);
  EXPECT_TRUE(Gave(Sh("kernelgate report out/5/report.json --exit-code"), 0));
  EXPECT_TRUE(Gave(Sh("kernelgate merge out --out out"), 1, {"1 regression", "2 passed"}));
  const Outcome again = Sh("kernelgate merge out");
  EXPECT_TRUE(Gave(again, 1));
  EXPECT_FALSE(absl::StrContains(again.text, "ERROR"));
}

TEST_F(Shards, EachSpendsOnlyItsShareOfTheFalseAlarmRate) {
  Pair("gemm/a 100 103 98 102 97 101", "gemm/a 112 108 109 113 111 107");
  const std::string ab =
      "rm -f *.log; kernelgate ab base head --max-processes=6 --budget=1h --shard=1/1";
  EXPECT_TRUE(Gave(Sh(ab), 1));
  EXPECT_TRUE(Gave(Sh(ab + " --shard-total=10000"), 0, {"1 inconclusive"}));
}

TEST_F(Shards, AMissingRepeatedOrBrokenOneIsNeverAPass) {
  Pair(kThree, kThree);
  Split("ab base head", 3);
  EXPECT_TRUE(Gave(Sh("kernelgate merge out/1 out/3"), 2, {"shard 2/3 is missing"}));
  EXPECT_TRUE(Gave(Sh("kernelgate merge out out/2"), 2, {"shard 2/3 is there twice"}));
  EXPECT_TRUE(Gave(Sh("mkdir none; kernelgate merge none"), 2, {"there is no shard"}));
  EXPECT_TRUE(Gave(Sh("kernelgate merge out absent"), 2, {"absent"}));
  EXPECT_TRUE(Gave(Sh("truncate -s 90 out/2/report.json; kernelgate merge out"), 2,
                   {"out/2/report.json", "shard 2/3 is missing"}));
  EXPECT_TRUE(Gave(Sh("kernelgate ab base gone --shard=2/3 --out=out/2; kernelgate merge out"), 2,
                   {"out/2/report.json: the gate failed", "shard 2/3 is missing"}));
  EXPECT_TRUE(Gave(Sh("kernelgate ab base head --out=out/2; kernelgate merge out"), 2,
                   {"not a shard's report"}));
}

TEST_F(Shards, ThoseOfDifferentRunsDoNotMerge) {
  Pair(kThree, kThree);
  Split("ab base head", 2);
  EXPECT_TRUE(Gave(Sh("sed -i s/abc123/def456/ out/2/report.json; kernelgate merge out"), 2,
                   {"commits abc123 and def456"}));
  EXPECT_TRUE(Gave(Sh("kernelgate ab base head --shard=2/2 --case='*/[bc]' --out=out/2;"
                      "kernelgate merge out"),
                   2, {"not from one run", "differ in their cases"}));
}

TEST_F(Shards, BadNumbersAreRefused) {
  Pair(kThree, kThree);
  for (const std::string part : {"0/2", "3/2", "1", "a/b", "1/0"}) {
    EXPECT_TRUE(Gave(Sh("kernelgate ab base head --shard=" + part), 2, {"such as 2/4"}));
  }
  EXPECT_TRUE(Gave(Sh("kernelgate ab base head --shard=1/3 --shard-total=2"), 2, {"N or more"}));
}

TEST_F(Shards, ADeletedCaseIsReportedOnceAndOnePatchMendsAll) {
  Pair(kThree, "gemm/a 130\ngemm/c 390");
  ASSERT_TRUE(Gave(Sh("kernelgate baseline update ./base"), 0));
  Split("check ./head", 2);
  EXPECT_TRUE(Gave(Sh("kernelgate merge out --thresholds=perf_gates/thresholds --out=all"), 1,
                   {"3 cases", "2 regressions", "1 missing"}));
  EXPECT_TRUE(Gave(Sh("git init -q && git apply all/thresholds.patch && ./head"), 0, {"2 passed"}));
}

TEST_F(Shards, BothSidesOfARenamedCaseStayTogether) {
  Pair(kThree, "gemm/b 200\ngemm/c 300\ngemm/z 100");
  ASSERT_TRUE(
      Gave(Sh("kernelgate baseline update ./base && kernelgate baseline rename gemm/a gemm/z"), 0));
  Split("ab base head --thresholds=perf_gates/thresholds", 2);
  EXPECT_TRUE(Gave(Sh("kernelgate merge out"), 0, {"3 cases: 3 passed"}));
}

TEST_F(Shards, APerfTestFollowsBazelsProtocol) {
  Fake("perf", kThree);
  ASSERT_TRUE(Gave(Sh("kernelgate baseline update ./perf"), 0));
  EXPECT_TRUE(Gave(Sh("for i in 0 1; do TEST_TOTAL_SHARDS=2 TEST_SHARD_INDEX=$i "
                      "TEST_SHARD_STATUS_FILE=status$i TEST_UNDECLARED_OUTPUTS_DIR=out/$i ./perf;"
                      "done; ls status0 status1 && kernelgate merge out"),
                   0, {"shard 1/2", "shard 2/2", "3 cases: 3 passed"}));
}

class FleetFile : public Scratch {
 protected:
  FleetFile() {
    Write("fleet", *ReadFile("tools/cli/tests/fleet_v1.textproto"));
    const std::string cases = "gemm/f16/a 1\ngemm/bf16/a 2\ngemm/f32/a 3\nsoftmax/f32/a 4";
    Fake("cuda", cases);
    Fake("rocm", cases + "\ndevice gfx942-mi300x");
  }
  Outcome List(const std::string& text) {
    Write("bad", text);
    return Sh("kernelgate fleet list bad");
  }
};

TEST_F(FleetFile, TheMatrixStartsWithTheFastestMachine) {
  const Outcome matrix = Sh("kernelgate fleet matrix fleet");
  EXPECT_TRUE(matrix.text.starts_with(
      R"({"include":[{"job":1,"name":"h100/gemm-1","machine":"h100","backend":"cuda","runs_on":["h100"]},)"));
  EXPECT_TRUE(matrix.text.ends_with(
      R"({"job":5,"name":"mi300x/gemm-1","machine":"mi300x","backend":"rocm","runs_on":["self-hosted","mi300x"]}]})"
      "\n"));
  EXPECT_TRUE(Gave(Sh("sed -i 's/shards: 2/shards: 128/' fleet; kernelgate fleet matrix fleet"), 2,
                   {"257 jobs"}));
}

TEST_F(FleetFile, ItsJobsMakeOneVerdict) {
  const auto run = [&](const std::string& jobs) {
    return Sh("for i in " + jobs +
              "; do kernelgate fleet run fleet --job=$i --out=out -- ab {backend} {backend}; done");
  };
  ASSERT_TRUE(Gave(run("1 2 3 4"), 0));
  EXPECT_TRUE(Gave(Sh("kernelgate merge out --fleet=fleet --machine=h100"), 0, {"3 passed"}));
  EXPECT_TRUE(Gave(Sh("kernelgate merge out --fleet=fleet"), 2, {"1/1 of mi300x/gemm is missing"}));
  EXPECT_TRUE(Gave(Sh("kernelgate merge out"), 2, {"needs 5 shards"}));
  ASSERT_TRUE(Gave(run("5"), 0));
  EXPECT_TRUE(Gave(Sh("kernelgate merge out --fleet=fleet"), 0, {"5 cases: 5 passed"}));
  EXPECT_TRUE(Gave(Sh("kernelgate merge out"), 0, {"5 cases: 5 passed"}));
  EXPECT_EQ(TimesMeasured("cuda", "gemm/f32/a"), 0);
  EXPECT_TRUE(Gave(run("6"), 2, {"from 1 to 5"}));
  EXPECT_TRUE(Gave(Sh("kernelgate fleet run fleet --job=5 --out=out -- ab cuda cuda"), 2,
                   {"wrong device"}));
}

TEST_F(FleetFile, TheSlurmScriptCancelsItsJobsIfOneIsRefused) {
  Write("bin/sbatch",
        "#!/bin/sh\necho \"$*\" >>calls\ncase $* in *=amd*) exit 1;; esac\n"
        "echo \"$(wc -l <calls);cluster\"");
  Write("bin/scancel", "#!/bin/sh\necho cancelled \"$@\"");
  EXPECT_TRUE(Gave(Sh("kernelgate fleet slurm fleet --out='o ut' -- ab {backend} {backend} >submit;"
                      "PATH=$PWD/bin:$PATH sh submit"),
                   2, {"cancelled 1 2"}));
  EXPECT_TRUE(Gave(Sh("cat calls"), 0,
                   {"--array=1-4 --nice=0", "--partition=nvidia --gpus=1", "afterany:1 ",
                    "--partition=cpu", "--array=5-5 --nice=1"}));
  EXPECT_TRUE(Gave(Sh("PATH=$PWD/bin:$PATH sh submit"), 2, {"o ut exists"}));
}

TEST_F(FleetFile, AMistakeIsNamedWithItsLine) {
  const std::string start = "version: 1\nmachine { name: 'a' backend: 'emu' }\n";
  EXPECT_TRUE(Gave(List(start), 0, {"a/all-1"}));
  EXPECT_TRUE(Gave(Sh("kernelgate fleet matrix bad"), 2, {"needs runs_on"}));
  for (const auto& [fields, message] : std::initializer_list<std::pair<std::string, std::string>>{
           {"name: 'a' backend: 'emu'", "twice"},
           {"name: '../b' backend: 'emu'", "needs a name"},
           {"name: 'b' backend: 'metal'", "needs backend"},
           {"name: 'b' backend: 'emu' shards: 0", "from 1 to"},
           {"name: 'b' backend: 'emu' minutes: nan", "minutes"},
           {"name: 'b' backend: 'emu' suites: 'x'", "not defined"},
           {"nmae: 'b'", "nmae"}}) {
    EXPECT_TRUE(Gave(List(start + "machine { " + fields + " }"), 2, {"bad:3: ", message}));
  }
  EXPECT_TRUE(Gave(List("version: 2\nnew_field: 1"), 2, {"upgrade"}));
  EXPECT_TRUE(Gave(List(""), 2, {"needs version"}));
}

}  // namespace
}  // namespace kernelgate::perf_gates
