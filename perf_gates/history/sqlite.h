// A connection to an SQLite file.
#ifndef KERNELGATE_PERF_GATES_HISTORY_SQLITE_H_
#define KERNELGATE_PERF_GATES_HISTORY_SQLITE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"

struct sqlite3_stmt;

namespace kernelgate::perf_gates {

class Sqlite {
 public:
  using Value = std::variant<int64_t, double, std::string>;

  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    int64_t Integer(int column) const;
    double Real(int column) const;
    std::string Text(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  // Waits up to ten minutes for other processes' locks. Errors name the file.
  static absl::StatusOr<Sqlite> Open(const std::string& path, bool create);

  // Statements that take no values.
  absl::Status Script(const std::string& sql);
  // One statement, with a value for each '?'.
  absl::Status Run(const std::string& sql, const std::vector<Value>& values = {},
                   const std::function<void(Row)>& each_row = nullptr);
  // The first column of the last row, or 0 if there is none.
  absl::StatusOr<int64_t> Integer(const std::string& sql, const std::vector<Value>& values = {});

  // `body` sees one state of the file, and all of its writes take effect or none.
  enum class Access { kRead, kWrite };
  absl::Status Transaction(Access access, const std::function<absl::Status()>& body);

  const std::string& path() const { return path_; }

 private:
  struct Connection;
  Sqlite() = default;
  absl::Status Check(int code) const;

  std::string path_;
  std::shared_ptr<Connection> connection_;
};

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_HISTORY_SQLITE_H_
