#include "kernelgate/testing/params.h"

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "kernelgate/common/exit_codes.h"

namespace kernelgate {
namespace {

[[noreturn]] void Undeclared(const std::string& op, std::string_view name, const char* kind) {
  std::fprintf(stderr, "kernelgate: op %s reads '%s' as a %s, but declares no such parameter\n",
               op.c_str(), std::string(name).c_str(), kind);
  std::fflush(nullptr);
  std::_Exit(kExitCouldNotJudge);
}

}  // namespace

Params::Params(std::string op, std::vector<Entry> entries, std::string variant)
    : op_(std::move(op)), entries_(std::move(entries)), variant_(std::move(variant)) {}

template <class T>
const T& Params::Get(std::string_view name, const char* kind) const {
  for (const Entry& entry : entries_) {
    if (entry.name == name && std::holds_alternative<T>(entry.value)) {
      return std::get<T>(entry.value);
    }
  }
  Undeclared(op_, name, kind);
}

int64_t Params::operator[](std::string_view name) const { return Get<int64_t>(name, "size"); }

double Params::Real(std::string_view name) const { return Get<double>(name, "real"); }

const std::string& Params::Choice(std::string_view name) const {
  return Get<std::string>(name, "choice");
}

const std::vector<int64_t>& Params::List(std::string_view name) const {
  return Get<std::vector<int64_t>>(name, "list");
}

DType Params::type(std::string_view name) const {
  const auto& chosen = Get<std::string>(name, "type");
  for (const DType type : kAllDTypes) {
    if (chosen == NameOf(type)) return type;
  }
  Undeclared(op_, name, "type");
}

}  // namespace kernelgate
