#include "kernelgate/perf_gates/history/sqlite.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/status_macros.h"
#include "sqlite3.h"

namespace kernelgate::perf_gates {
namespace {

constexpr int kLockWaitMs = 600'000;

int Bind(sqlite3_stmt* statement, int position, const Sqlite::Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value))
    return sqlite3_bind_int64(statement, position, *integer);
  if (const auto* real = std::get_if<double>(&value))
    return sqlite3_bind_double(statement, position, *real);
  const auto& text = std::get<std::string>(value);
  // The text outlives the statement's run, so SQLite need not copy it.
  return sqlite3_bind_text(statement, position, text.data(), static_cast<int>(text.size()),
                           SQLITE_STATIC);
}

}  // namespace

struct Sqlite::Connection {
  ~Connection() {
    for (const auto& [sql, statement] : statements) sqlite3_finalize(statement);
    sqlite3_close(handle);
  }

  sqlite3* handle = nullptr;
  std::map<std::string, sqlite3_stmt*> statements;
};

int64_t Sqlite::Row::Integer(int column) const { return sqlite3_column_int64(statement_, column); }

double Sqlite::Row::Real(int column) const { return sqlite3_column_double(statement_, column); }

std::string Sqlite::Row::Text(int column) const {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column));
  return text == nullptr ? "" : std::string(text, sqlite3_column_bytes(statement_, column));
}

absl::StatusOr<Sqlite> Sqlite::Open(const std::string& path, bool create) {
  Sqlite database;
  database.path_ = path;
  database.connection_ = std::make_shared<Connection>();
  // Or SQLite would take "", ":memory:" and "file:..." for something other than a file's name.
  const std::string file = path.starts_with('/') ? path : "./" + path;
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (create ? SQLITE_OPEN_CREATE : 0);
  KG_RETURN_IF_ERROR(
      database.Check(sqlite3_open_v2(file.c_str(), &database.connection_->handle, flags, nullptr)));
  sqlite3_busy_timeout(database.connection_->handle, kLockWaitMs);
  return database;
}

absl::Status Sqlite::Check(int code) const {
  if (code == SQLITE_OK || code == SQLITE_DONE) return absl::OkStatus();
  return absl::UnknownError(absl::StrCat(path_, ": ", sqlite3_errmsg(connection_->handle)));
}

absl::Status Sqlite::Script(const std::string& sql) {
  return Check(sqlite3_exec(connection_->handle, sql.c_str(), nullptr, nullptr, nullptr));
}

absl::Status Sqlite::Run(const std::string& sql, const std::vector<Value>& values,
                         const std::function<void(Row)>& each_row) {
  sqlite3_stmt*& statement = connection_->statements[sql];
  if (statement == nullptr) {
    KG_RETURN_IF_ERROR(
        Check(sqlite3_prepare_v2(connection_->handle, sql.c_str(), -1, &statement, nullptr)));
  }
  int position = 0;
  for (const Value& value : values) KG_RETURN_IF_ERROR(Check(Bind(statement, ++position, value)));
  int code = SQLITE_OK;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
    if (each_row) each_row(Row(statement));
  }
  absl::Status status = Check(code);
  sqlite3_reset(statement);
  return status;
}

absl::StatusOr<int64_t> Sqlite::Integer(const std::string& sql, const std::vector<Value>& values) {
  int64_t value = 0;
  KG_RETURN_IF_ERROR(Run(sql, values, [&](Row row) { value = row.Integer(0); }));
  return value;
}

absl::Status Sqlite::Transaction(Access access, const std::function<absl::Status()>& body) {
  // A writer takes its lock first: of two that had both begun by reading, one could not wait.
  KG_RETURN_IF_ERROR(Script(access == Access::kWrite ? "BEGIN IMMEDIATE" : "BEGIN"));
  absl::Status status = body();
  if (status.ok()) status = Script("COMMIT");
  if (!status.ok()) Script("ROLLBACK").IgnoreError();
  return status;
}

}  // namespace kernelgate::perf_gates
