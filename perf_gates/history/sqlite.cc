#include "kernelgate/perf_gates/history/sqlite.h"

#include <dlfcn.h>

#include <cstdlib>
#include <map>
#include <type_traits>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/status_macros.h"

namespace kernelgate::perf_gates {
namespace {

// Values from sqlite3.h, which are part of the library's stable interface.
constexpr int kOk = 0;
constexpr int kRow = 100;
constexpr int kDone = 101;
constexpr int kOpenReadWrite = 0x2;
constexpr int kOpenCreate = 0x4;
constexpr int kOpenNoMutex = 0x8000;

constexpr int kLockWaitMs = 600'000;

struct Library {
  std::string error;
  int (*open)(const char*, void**, int, const char*);
  int (*close)(void*);
  int (*busy_timeout)(void*, int);
  const char* (*errmsg)(void*);
  int (*exec)(void*, const char*, void*, void*, char**);
  int (*prepare)(void*, const char*, int, void**, const char**);
  int (*bind_int64)(void*, int, int64_t);
  int (*bind_double)(void*, int, double);
  int (*bind_text)(void*, int, const char*, int, void*);
  int (*step)(void*);
  int (*reset)(void*);
  int (*finalize)(void*);
  int64_t (*column_int64)(void*, int);
  double (*column_double)(void*, int);
  const char* (*column_text)(void*, int);
  int (*column_bytes)(void*, int);
};

Library LoadLibrary() {
  const char* named = std::getenv("KERNELGATE_SQLITE");
  void* handle = dlopen(named && *named ? named : "libsqlite3.so.0", RTLD_NOW | RTLD_LOCAL);
  Library library = {};
  const auto find = [&](const char* name, auto& function) {
    if (!library.error.empty()) return;
    void* address = handle == nullptr ? nullptr : dlsym(handle, name);
    if (address == nullptr) library.error = dlerror();
    function = reinterpret_cast<std::remove_reference_t<decltype(function)>>(address);
  };
  find("sqlite3_open_v2", library.open);
  find("sqlite3_close", library.close);
  find("sqlite3_busy_timeout", library.busy_timeout);
  find("sqlite3_errmsg", library.errmsg);
  find("sqlite3_exec", library.exec);
  find("sqlite3_prepare_v2", library.prepare);
  find("sqlite3_bind_int64", library.bind_int64);
  find("sqlite3_bind_double", library.bind_double);
  find("sqlite3_bind_text", library.bind_text);
  find("sqlite3_step", library.step);
  find("sqlite3_reset", library.reset);
  find("sqlite3_finalize", library.finalize);
  find("sqlite3_column_int64", library.column_int64);
  find("sqlite3_column_double", library.column_double);
  find("sqlite3_column_text", library.column_text);
  find("sqlite3_column_bytes", library.column_bytes);
  return library;
}

const Library& Api() {
  static const Library library = LoadLibrary();
  return library;
}

int Bind(void* statement, int position, const Sqlite::Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value))
    return Api().bind_int64(statement, position, *integer);
  if (const auto* real = std::get_if<double>(&value))
    return Api().bind_double(statement, position, *real);
  const auto& text = std::get<std::string>(value);
  // Not copied: it outlives the statement's run.
  return Api().bind_text(statement, position, text.data(), static_cast<int>(text.size()), nullptr);
}

}  // namespace

struct Sqlite::Connection {
  ~Connection() {
    for (const auto& [sql, statement] : statements) Api().finalize(statement);
    Api().close(handle);
  }

  void* handle = nullptr;
  std::map<std::string, void*> statements;
};

int64_t Sqlite::Row::Integer(int column) const { return Api().column_int64(statement_, column); }

double Sqlite::Row::Real(int column) const { return Api().column_double(statement_, column); }

std::string Sqlite::Row::Text(int column) const {
  const char* text = Api().column_text(statement_, column);
  return text == nullptr ? "" : std::string(text, Api().column_bytes(statement_, column));
}

absl::StatusOr<Sqlite> Sqlite::Open(const std::string& path, bool create) {
  if (!Api().error.empty()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "a history needs the SQLite library: install libsqlite3-0 (Debian, Ubuntu) or sqlite-libs "
        "(Fedora), or name its file in KERNELGATE_SQLITE; ",
        Api().error));
  }
  Sqlite database;
  database.path_ = path;
  database.connection_ = std::make_shared<Connection>();
  // Or SQLite would take "", ":memory:" and "file:..." for something other than a file's name.
  const std::string file = path.starts_with('/') ? path : "./" + path;
  const int flags = kOpenReadWrite | kOpenNoMutex | (create ? kOpenCreate : 0);
  KG_RETURN_IF_ERROR(
      database.Check(Api().open(file.c_str(), &database.connection_->handle, flags, nullptr)));
  Api().busy_timeout(database.connection_->handle, kLockWaitMs);
  return database;
}

absl::Status Sqlite::Check(int code) const {
  if (code == kOk || code == kDone) return absl::OkStatus();
  return absl::UnknownError(absl::StrCat(path_, ": ", Api().errmsg(connection_->handle)));
}

absl::Status Sqlite::Script(const std::string& sql) {
  return Check(Api().exec(connection_->handle, sql.c_str(), nullptr, nullptr, nullptr));
}

absl::Status Sqlite::Run(const std::string& sql, const std::vector<Value>& values,
                         const std::function<void(Row)>& each_row) {
  void*& statement = connection_->statements[sql];
  if (statement == nullptr) {
    KG_RETURN_IF_ERROR(
        Check(Api().prepare(connection_->handle, sql.c_str(), -1, &statement, nullptr)));
  }
  int position = 0;
  for (const Value& value : values) KG_RETURN_IF_ERROR(Check(Bind(statement, ++position, value)));
  int code = kOk;
  while ((code = Api().step(statement)) == kRow) {
    if (each_row) each_row(Row(statement));
  }
  absl::Status status = Check(code);
  Api().reset(statement);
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
