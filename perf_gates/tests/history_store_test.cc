#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "gtest/gtest.h"
#include "kernelgate/common/files.h"
#include "kernelgate/perf_gates/history/runs.h"

namespace kernelgate::perf_gates {
namespace {

class HistoryFile : public ::testing::Test {
 protected:
  // Every value of a run is its time, so that a mixture of runs would show.
  absl::Status AddRun(int time, int cases) const {
    NewRun run = {{.time = time, .device = "card"}};
    run.digests = {std::to_string(time)};
    for (int i = 0; i < cases; ++i)
      run.points.push_back({{"op/" + std::to_string(i), "op", kTimeMetric}, 1.0 * time});
    absl::StatusOr<History> history = History::Open(path_, /*create=*/true);
    if (!history.ok()) return history.status();
    const auto make = [&](const auto& known) { return std::vector(known.empty() ? 1 : 0, run); };
    return history->Add(run.digests, make).status();
  }
  std::vector<Timeline> Read(const HistoryQuery& query = {}) const {
    return History::Open(path_, /*create=*/false).value().Read(query).value();
  }
  void Sql(const std::string& sql) const {
    ASSERT_TRUE(Sqlite::Open(path_, /*create=*/true)->Script(sql).ok());
  }
  std::string OpeningError() const {
    return std::string(History::Open(path_, /*create=*/true).status().message());
  }

  const TemporaryDirectory folder_ = *TemporaryDirectory::Create();
  const std::string path_ = folder_.path() + "/history.db";
};

TEST_F(HistoryFile, Version1IsStillReadAndKnowsItsFiles) {
  Sql(*ReadFile("perf_gates/tests/testdata/history_v1.sql"));
  const Timeline timeline = Read().at(0);
  const RunLabels& first = timeline.runs.at(0).labels;
  EXPECT_EQ(std::vector({FormatRunDate(first.time), first.commit, first.branch, first.device,
                         first.toolchain, first.tag, first.host}),
            std::vector<std::string>({"2030-01-01T00:00:00Z", "aaa", "main", "sm_90-h100",
                                      "nvcc 12", "nightly", "node"}));
  EXPECT_EQ(timeline.series.at(0).values, std::vector({1000.25, 1500.5}));
  const std::string file = folder_.path() + "/result.csv";
  ASSERT_TRUE(WriteFileAtomically(file, "function,N,rocblas-Gflops,us\nscal,8,1,1.5\n").ok());
  EXPECT_EQ(AddResultFiles(path_, {file}, {}).value().known_files, 1);
  const auto version = [&] { return *Sqlite::Open(path_, false)->Integer("PRAGMA user_version"); };
  EXPECT_EQ(version(), 1);
  EXPECT_TRUE(AddRun(5, 1).ok());
  EXPECT_EQ(version(), 2);
  EXPECT_EQ(Read({.wants_run = [](const RunLabels& run) { return run.branch == "main"; }})
                .at(0)
                .series.at(0)
                .values,
            timeline.series.at(0).values);
}

TEST_F(HistoryFile, RefusesWhatIsNotItsOwnAndLeavesItAlone) {
  ASSERT_TRUE(AddRun(1, 1).ok());
  Sql("PRAGMA user_version = 3");
  EXPECT_NE(OpeningError().find("schema is version 3"), std::string::npos);
  Sql("PRAGMA application_id = 0");
  EXPECT_NE(OpeningError().find("not a kernelgate history"), std::string::npos);
  const std::string notes(200, 'x');
  ASSERT_TRUE(WriteFileAtomically(path_, notes).ok());
  EXPECT_EQ(OpeningError(), path_ + ": file is not a database");
  EXPECT_EQ(*ReadFile(path_), notes);
}

TEST_F(HistoryFile, AFewCasesReadAsTheyDoAmongAll) {
  ASSERT_TRUE(AddRun(2, 50).ok() && AddRun(1, 10).ok() && AddRun(3, 50).ok());
  const auto wanted = [](const Quantity& quantity) { return quantity.id == "op/10"; };
  for (const Timeline::Series& series :
       {Read({.wants_quantity = wanted}).at(0).series.at(0), Read().at(0).series.at(2)}) {
    EXPECT_EQ(series.values, std::vector({2.0, 3.0}));
    EXPECT_EQ(series.runs, std::vector({1, 2}));
  }
}

TEST_F(HistoryFile, WritersAtOnceLoseNothingAndRepeatNothing) {
  std::vector<pid_t> writers;
  for (int writer = 0; writer < 4; ++writer) {
    if (writers.emplace_back(fork()) != 0) continue;
    // Each shares half of its runs with the next.
    for (int time = 1 + 3 * writer; time <= 6 + 3 * writer; ++time) {
      if (!AddRun(time, 100).ok()) _exit(1);
    }
    _exit(0);
  }
  for (const pid_t writer : writers) {
    int status = -1;
    waitpid(writer, &status, 0);
    EXPECT_EQ(status, 0);
  }
  const Timeline timeline = Read().at(0);
  ASSERT_EQ(timeline.series.size(), 100u);
  for (const Timeline::Series& series : timeline.series)
    ASSERT_EQ(series.values,
              std::vector<double>({1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}));
}

TEST_F(HistoryFile, AWriterKilledWithTheFileHalfWrittenLeavesNoTrace) {
  ASSERT_TRUE(AddRun(1, 10).ok());
  const std::string before = *ReadFile(path_);
  const pid_t writer = fork();
  if (writer == 0) {
    // A run too large for SQLite's cache reaches the file long before it is whole. At the limit,
    // which is thus in the middle of it, the writer is killed.
    signal(SIGXFSZ, [](int) { raise(SIGKILL); });
    const rlimit limit = {1 << 18, 1 << 18};
    setrlimit(RLIMIT_FSIZE, &limit);
    _exit(AddRun(2, 50'000).ok() ? 0 : 1);
  }
  int status = 0;
  waitpid(writer, &status, 0);
  ASSERT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
  ASSERT_GT(std::filesystem::file_size(path_), before.size());

  EXPECT_EQ(Read().at(0).runs.size(), 1u);
  EXPECT_TRUE(*ReadFile(path_) == before);
  ASSERT_TRUE(AddRun(2, 10).ok());
  EXPECT_EQ(Read().at(0).series.at(0).values, std::vector({1.0, 2.0}));
}

}  // namespace
}  // namespace kernelgate::perf_gates
