// Turns each of rocBLAS's tests into a case of one of our ops, under the id that `kernelgate
// compare` gives rocblas-bench's line for it.

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/testing/problem.h"
#include "kernelgate/tools/profiling/sweep/dialects.h"
#include "kernelgate/tools/profiling/sweep/rocblas_arguments.h"
#include "kernelgate/tools/profiling/sweep/rocblas_functions.h"

namespace kernelgate::sweep {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kTypeColumns[] = {"a_type", "b_type", "c_type", "d_type", "compute_type"};

std::string FormatReal(double value) { return absl::StrFormat("%.15g", value); }

std::string TypesInId(Words types) {
  if (std::ranges::count(types, types.front()) == std::ssize(types)) types.resize(1);
  return absl::StrJoin(types, "-");
}

// A test of a function that an op serves.
class Translation {
 public:
  Translation(const RocblasFunction& function, RocblasArguments& arguments, const Words& types)
      : name_(function.name), arguments_(arguments), complex_(types.front().ends_with("_c")) {
    id = absl::StrCat(name_, "/", TypesInId(types));
    words = {"precision=" + types.front()};
    row.names = {"function"};
    row.names.insert(row.names.end(), std::begin(kTypeColumns), std::end(kTypeColumns));
    row.values = {name_};
    row.values.insert(row.values.end(), types.begin(), types.end());
    CheckTypes(types);
    for (const absl::string_view column : absl::StrSplit(function.columns, ' ')) {
      AddColumn(std::string(column));
    }
    if (const int64_t iters = arguments.Whole("iters", 1); iters < 1) {
      // Or it would stand for a timed test of the same problem.
      absl::StrAppend(&id, "/iters=", iters);
      Refuse("iters is below 1, which asks for no timing");
    }

    const auto size = [&](const char* name) { return static_cast<double>(numbers_[name]); };
    const Sizes sizes = {size("M"), size("N"), size("K"), transposed_["transA"], complex_};
    const double batch = numbers_.contains("batch_count") ? size("batch_count") : 1;
    if (function.flops != nullptr) row.flops = batch * function.flops(sizes);
    if (function.elements_moved != nullptr) {
      row.bytes = batch * function.elements_moved(sizes) * BytesOfType(types.front());
    }
  }

  void Refuse(const std::string& why) {
    if (refusal.empty()) refusal = why;
  }

  std::string id;
  BenchRow row;
  // The op's parameters.
  Words words;
  // Why it cannot run, if it cannot.
  std::string refusal;
  // Whether BLAS lets the function skip what the formulas count.
  bool skips_work = false;

 private:
  void CheckTypes(const Words& types) {
    const std::string& type = types.front();
    const std::string& compute = types.back();
    const bool half = type == "f16_r" || type == "bf16_r";
    // The ops compute halves in f32. Only gemm_ex would let that be chosen.
    const bool compute_fits =
        half ? compute == "f32_r" || (compute == type && name_ != "gemm_ex") : compute == type;
    if (std::count(types.begin(), types.end() - 1, type) < 4) {
      Refuse("its operands differ in type, and the op has one precision");
    } else if (!compute_fits) {
      Refuse(absl::StrCat("the op does not compute ", type, " in ", compute));
    }
  }

  void AddColumn(const std::string& name) {
    std::string value;
    if (name == "alpha" || name == "beta") {
      value = AddScalar(name);
    } else if (name == "batch_count" && name_ == "gemm_ex") {
      value = "1";  // as rocblas-bench sets it
    } else if (name == "algo") {
      value = absl::StrCat(arguments_.Whole(name, 0));
      if (value != "0") Refuse("algo is not 0, and the op does not multiply a vector by itself");
    } else {
      if (name == "uplo" || name.starts_with("trans")) {
        value = arguments_.Letter(name, name == "uplo" ? "UL" : "NTC");
        transposed_[name] = value != "N";
      } else {
        value = absl::StrCat(numbers_[name] = Number(name));
      }
      words.push_back(absl::AsciiStrToLower(absl::StrCat(name, "=", value)));
    }
    absl::StrAppend(&id, "/", name, "=", absl::StrReplaceAll(value, {{" ", ""}}));
    row.names.push_back(name);
    row.values.push_back(std::move(value));
  }

  std::string AddScalar(const std::string& name) {
    const double real = arguments_.Real(name);
    const double imaginary = complex_ ? arguments_.Real(name + "i", 0) : 0;
    words.push_back(absl::StrCat(name, "=", FormatReal(real)));
    words.push_back(absl::StrCat(name, "i=", FormatReal(imaginary)));
    if (name == "alpha") skips_work |= imaginary == 0 && real == (name_ == "scal" ? 1 : 0);
    if (!complex_) return FormatReal(real);
    return absl::StrCat("(", FormatReal(real), ": ", FormatReal(imaginary), ")");
  }

  int64_t Number(const std::string& name) {
    if (name.starts_with("ld")) return LeadingDimension(name);
    if (name.starts_with("stride_")) return Stride(name);
    const int64_t number = arguments_.Whole(name);
    if (name == "incx" && (name_ == "scal" || name_ == "nrm2" || name_ == "iamax")) {
      skips_work |= number < 1;
    }
    return number;
  }

  // rocblas-bench raises those of a GEMM to the least that is valid.
  int64_t LeadingDimension(const std::string& name) {
    const bool gemm = name_.starts_with("gemm");
    const char* rows = name_ == "symv" ? "N" : "M";
    if (gemm && name == "lda") rows = transposed_["transA"] ? "K" : "M";
    if (gemm && name == "ldb") rows = transposed_["transB"] ? "N" : "K";
    const int64_t least = std::max<int64_t>(numbers_[rows], 1);
    const int64_t given = arguments_.Whole(name, least);
    if (gemm) return std::max(given, least);
    if (given < least) Refuse(absl::StrCat(name, " is less than ", rows, ", which BLAS refuses"));
    return given;
  }

  int64_t Stride(const std::string& name) {
    const double scaled =
        std::abs(arguments_.Real("stride_scale", 0) * static_cast<double>(numbers_["N"]) *
                 static_cast<double>(numbers_["inc" + name.substr(7)]));
    const int64_t stride =
        scaled >= 1 ? static_cast<int64_t>(std::min(scaled, 9e18)) : arguments_.Whole(name, 0);
    // The op would take 0 for packed.
    if (stride == 0 && arguments_.Whole("batch_count") > 1) {
      Refuse(name + " is 0, so the batch would share one vector");
    }
    return stride;
  }

  std::string name_;
  RocblasArguments& arguments_;
  bool complex_;
  std::map<std::string, int64_t> numbers_;
  std::map<std::string, bool> transposed_;
};

// With no columns to go by, it lists what the test sets.
std::string IdOfUnknown(const std::string& function, const Words& types, const RocblasTest& test) {
  std::string id = absl::StrCat(function, "/", TypesInId(types));
  for (const auto& [name, value] : test.given) {
    if (name.ends_with("_type") ||
        absl::StrContains(" function name category iters cold_iters ", " " + name + " ")) {
      continue;
    }
    absl::StrAppend(&id, "/", name, "=", value.text);
  }
  return id;
}

// An op of the function's name that defines this one problem, with rocBLAS's measure of its work.
void Adapt(const testing::OpSpec& op, Translation& translation, const std::string& variant,
           SweepProblem& problem) {
  testing::Case& test_case = problem.test_case;
  translation.words.push_back("variant=" + (variant.empty() ? op.variants.front() : variant));
  const auto cases = KG_CATCH(ExpandCases(op, translation.words, test_case.cache));
  if (!cases.ok()) translation.Refuse(std::string(cases.status().message()));
  test_case.params = cases.ok() ? cases->front().params : Params(op.name, {}, op.variants.front());

  testing::OpSpec adapter = {.name = problem.function, .label = op.label};
  const BenchRow work = translation.skips_work
                            ? BenchRow()
                            : BenchRow{{}, {}, translation.row.flops, translation.row.bytes};
  adapter.define = [&op, work, refusal = translation.refusal](const Params& p, Problem& q) {
    if (!refusal.empty()) return q.Unsupported(refusal);
    op.define(p, q);
    if (work.flops) q.Flops(*work.flops);
    if (work.bytes) q.Bytes(*work.bytes);
  };
  problem.adapter = std::make_shared<const testing::OpSpec>(std::move(adapter));
  test_case.op = problem.adapter.get();
}

absl::Status AddTest(const RocblasTest& test, const Reading& reading) {
  RocblasArguments arguments(test);
  const std::string name = arguments.Text("function");
  Words types;
  for (const char* column : kTypeColumns) types.push_back(arguments.Type(column));
  SweepProblem problem = {LevelOf(name), name, test.place};

  // rocblas-bench calls the function on the same buffers, unless it is told to rotate them.
  const bool flushes =
      arguments.Whole("flush_memory_size", 0) > 0 || arguments.Whole("flush_batch_count", 1) > 1;
  problem.test_case.cache = reading.options.cache.value_or(flushes ? Cache::kCold : Cache::kHot);
  if (const RocblasFunction* const function = FindRocblasFunction(name)) {
    Translation translation(*function, arguments, types);
    KG_RETURN_IF_ERROR(arguments.status());
    problem.test_case.id = translation.id;
    KG_ASSIGN_OR_RETURN(const testing::OpSpec* const op, reading.FindOp(function->op));
    if (op != nullptr) Adapt(*op, translation, reading.options.variant, problem);
    problem.row = std::move(translation.row);
  } else {
    KG_RETURN_IF_ERROR(arguments.status());
    problem.test_case.id = IdOfUnknown(name, types, test);
  }
  reading.sweep.problems.push_back(std::move(problem));
  return absl::OkStatus();
}

}  // namespace

absl::Status AddRocblasProblems(const Node& document, const Reading& reading) {
  return ForEachRocblasTest(document, reading.sweep,
                            [&](const RocblasTest& test) { return AddTest(test, reading); });
}

}  // namespace kernelgate::sweep
