#include "kernelgate/perf_gates/history/store.h"

#include <map>
#include <tuple>
#include <unordered_map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"

namespace kernelgate::perf_gates {
namespace {

constexpr int64_t kApplicationId = 0x4b474854;  // "KGHT"

// Points are ordered by run, so that adding one appends to the file and rewrites little.
constexpr char kSchema[] = R"(
CREATE TABLE runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL, commit_id TEXT NOT NULL,
  branch TEXT NOT NULL, device TEXT NOT NULL, toolchain TEXT NOT NULL, tag TEXT NOT NULL,
  host TEXT NOT NULL);
CREATE TABLE files (digest TEXT PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs) WITHOUT ROWID;
CREATE TABLE series (
  id INTEGER PRIMARY KEY, case_id TEXT NOT NULL, op TEXT NOT NULL, metric TEXT NOT NULL,
  UNIQUE (case_id, metric));
CREATE TABLE points (
  run INTEGER NOT NULL REFERENCES runs, series INTEGER NOT NULL REFERENCES series,
  value REAL NOT NULL, PRIMARY KEY (run, series)) WITHOUT ROWID;
)";

// Looking a point up costs about as much as reading this many in order.
constexpr size_t kLookupCost = 8;

// Whether the file has the schema. It is empty until a first run has been added whole.
absl::StatusOr<bool> HasSchema(Sqlite& database) {
  KG_ASSIGN_OR_RETURN(const int64_t tables, database.Integer("SELECT count(*) FROM sqlite_master"));
  KG_ASSIGN_OR_RETURN(const int64_t application, database.Integer("PRAGMA application_id"));
  KG_ASSIGN_OR_RETURN(const int64_t version, database.Integer("PRAGMA user_version"));
  if (tables == 0 && application == 0) return false;
  if (application != kApplicationId)
    return absl::InvalidArgumentError(database.path() +
                                      ": a database, but not a kernelgate history");
  if (version >= 1 && version <= kHistoryVersion) return true;
  return absl::InvalidArgumentError(absl::StrCat(database.path(), ": its schema is version ",
                                                 version, ", and this kernelgate reads up to ",
                                                 kHistoryVersion, "; use a newer one"));
}

absl::StatusOr<int64_t> Insert(Sqlite& database, const std::string& sql,
                               const std::vector<Sqlite::Value>& values) {
  KG_RETURN_IF_ERROR(database.Run(sql, values));
  return database.Integer("SELECT last_insert_rowid()");
}

absl::StatusOr<int64_t> SeriesNumber(Sqlite& database, const Quantity& quantity) {
  KG_ASSIGN_OR_RETURN(const int64_t number,
                      database.Integer("SELECT id FROM series WHERE case_id = ? AND metric = ?",
                                       {quantity.id, quantity.metric}));
  if (number != 0) return number;
  return Insert(database, "INSERT INTO series VALUES (NULL, ?, ?, ?)",
                {quantity.id, quantity.op, quantity.metric});
}

absl::StatusOr<StoredRun> InsertRun(Sqlite& database, const NewRun& run) {
  const RunLabels& labels = run.labels;
  KG_ASSIGN_OR_RETURN(const int64_t number,
                      Insert(database, "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                             {labels.time, labels.commit, labels.branch, labels.device,
                              labels.toolchain, labels.tag, labels.host}));
  for (const std::string& digest : run.digests)
    KG_RETURN_IF_ERROR(database.Run("INSERT INTO files VALUES (?, ?)", {digest, number}));
  for (const NewRun::Point& point : run.points) {
    KG_ASSIGN_OR_RETURN(const int64_t series, SeriesNumber(database, point.quantity));
    KG_RETURN_IF_ERROR(
        database.Run("INSERT INTO points VALUES (?, ?, ?)", {number, series, point.value}));
  }
  return StoredRun{number, labels};
}

absl::Status ReadRuns(Sqlite& database, const HistoryQuery& query,
                      std::vector<Timeline>& timelines) {
  std::map<std::tuple<std::string, std::string, std::string>, std::vector<StoredRun>> groups;
  KG_RETURN_IF_ERROR(database.Run("SELECT * FROM runs ORDER BY time, id", {}, [&](Sqlite::Row row) {
    const RunLabels labels = {row.Integer(1), row.Text(2), row.Text(3), row.Text(4),
                              row.Text(5),    row.Text(6), row.Text(7)};
    if (query.wants_run && !query.wants_run(labels)) return;
    groups[{labels.device, labels.branch, labels.tag}].push_back({row.Integer(0), labels});
  }));
  for (auto& [key, runs] : groups) {
    if (query.last > 0 && std::ssize(runs) > query.last)
      runs.erase(runs.begin(), runs.end() - query.last);
    timelines.push_back({std::move(runs)});
  }
  return absl::OkStatus();
}

absl::Status ReadPoints(Sqlite& database, const HistoryQuery& query,
                        std::vector<Timeline>& timelines) {
  std::vector<Timeline::Series> wanted;
  std::vector<int64_t> numbers;
  std::unordered_map<int64_t, size_t> positions;
  size_t total = 0;
  KG_RETURN_IF_ERROR(
      database.Run("SELECT * FROM series ORDER BY case_id, metric", {}, [&](Sqlite::Row row) {
        ++total;
        const Quantity quantity = {row.Text(1), row.Text(2), row.Text(3)};
        if (query.wants_quantity && !query.wants_quantity(quantity)) return;
        positions[numbers.emplace_back(row.Integer(0))] = wanted.size();
        wanted.push_back({quantity});
      }));
  std::string sql = "SELECT series, value FROM points WHERE run = ?";
  if (wanted.size() * kLookupCost < total)
    absl::StrAppend(&sql, " AND series IN (", absl::StrJoin(numbers, ","), ")");
  for (Timeline& timeline : timelines) {
    timeline.series = wanted;
    for (int run = 0; run < std::ssize(timeline.runs); ++run) {
      KG_RETURN_IF_ERROR(database.Run(sql, {timeline.runs[run].number}, [&](Sqlite::Row row) {
        const auto position = positions.find(row.Integer(0));
        if (position == positions.end()) return;
        timeline.series[position->second].values.push_back(row.Real(1));
        timeline.series[position->second].runs.push_back(run);
      }));
    }
    std::erase_if(timeline.series, [](const auto& series) { return series.values.empty(); });
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<History> History::Open(const std::string& path, bool create) {
  if (!create && !PathExists(path))
    return absl::NotFoundError(path + ": no such history; `kernelgate history add` starts one");
  KG_ASSIGN_OR_RETURN(Sqlite database, Sqlite::Open(path, create));
  KG_RETURN_IF_ERROR(
      database.Transaction(Sqlite::Access::kRead, [&] { return HasSchema(database).status(); }));
  return History(std::move(database));
}

absl::StatusOr<std::vector<StoredRun>> History::Add(const std::set<std::string>& digests,
                                                    const RunMaker& make_runs) {
  std::vector<StoredRun> added;
  const auto write = [&]() -> absl::Status {
    KG_ASSIGN_OR_RETURN(const bool has_schema, HasSchema(database_));
    if (!has_schema) {
      KG_RETURN_IF_ERROR(
          database_.Script(absl::StrCat(kSchema, "PRAGMA application_id = ", kApplicationId)));
    }
    std::set<std::string> known;
    for (const std::string& digest : digests) {
      KG_RETURN_IF_ERROR(database_.Run("SELECT 1 FROM files WHERE digest = ?", {digest},
                                       [&](Sqlite::Row) { known.insert(digest); }));
    }
    KG_ASSIGN_OR_RETURN(const std::vector<NewRun> runs, make_runs(known));
    for (const NewRun& run : runs) {
      KG_ASSIGN_OR_RETURN(added.emplace_back(), InsertRun(database_, run));
    }
    if (has_schema && runs.empty()) return absl::OkStatus();
    return database_.Script(absl::StrCat("PRAGMA user_version = ", kHistoryVersion));
  };
  KG_RETURN_IF_ERROR(database_.Transaction(Sqlite::Access::kWrite, write));
  return added;
}

absl::Status History::Remove(int64_t number) {
  return database_.Transaction(Sqlite::Access::kWrite, [&]() -> absl::Status {
    KG_ASSIGN_OR_RETURN(const bool has_schema, HasSchema(database_));
    bool found = false;
    if (has_schema) {
      KG_RETURN_IF_ERROR(database_.Run("SELECT 1 FROM runs WHERE id = ?", {number},
                                       [&](Sqlite::Row) { found = true; }));
    }
    if (!found) return absl::NotFoundError(absl::StrCat(database_.path(), " has no run ", number));
    KG_RETURN_IF_ERROR(database_.Run("DELETE FROM points WHERE run = ?", {number}));
    KG_RETURN_IF_ERROR(database_.Run("DELETE FROM files WHERE run = ?", {number}));
    return database_.Run("DELETE FROM runs WHERE id = ?", {number});
  });
}

absl::StatusOr<std::vector<Timeline>> History::Read(const HistoryQuery& query) {
  std::vector<Timeline> timelines;
  const auto read = [&]() -> absl::Status {
    KG_ASSIGN_OR_RETURN(const bool has_schema, HasSchema(database_));
    if (!has_schema) return absl::OkStatus();
    KG_RETURN_IF_ERROR(ReadRuns(database_, query, timelines));
    return ReadPoints(database_, query, timelines);
  };
  KG_RETURN_IF_ERROR(database_.Transaction(Sqlite::Access::kRead, read));
  return timelines;
}

}  // namespace kernelgate::perf_gates
