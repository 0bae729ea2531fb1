// An op whose kernel has the defect named by $DEFECT, as if someone had edited it.

#include <cstdlib>
#include <map>
#include <string>

#include "kernelgate/testing/op.h"
#include "kernelgate/testing/tests/row_sum.h"

namespace kernelgate::testing {
namespace {

Defect DefectFromEnvironment() {
  const char* name = std::getenv("DEFECT");
  const std::map<std::string, Defect> defects = {{"slower", Defect::kRedoesSomeRows},
                                                 {"wrong", Defect::kDropsOneTerm},
                                                 {"fault", Defect::kFaults},
                                                 {"hang", Defect::kHangs}};
  return name != nullptr ? defects.at(name) : Defect::kNone;
}

KERNELGATE_OP(row_sum) {
  op.Doc("Sums each row.").Size("rows").Size("cols").Test("rows=1,40 cols=1,300");
  op.Perf("rows=16384 cols=4096");
  op.Counted(std::getenv("OTHER_CASES") != nullptr ? "rows=20,60 cols=512" : "rows=20,40 cols=512");
  op.Define([](const Params& p, Problem& q) {
    const int64_t rows = p["rows"], cols = p["cols"];
    const Tensor x = q.In("x", kF32, {rows, cols});
    const Tensor y = q.Out("y", kF32, {rows});
    q.Launch([=](Stream stream) {
      if (rows == 40 && std::getenv("CRASH") != nullptr) std::abort();
      return RowSum(
          {x.device<float>(), cols, y.device<float>(), 1, rows, cols, DefectFromEnvironment()},
          stream);
    });
    q.Expect(y, [=](const Index& i) { return Sum(cols, [&](int64_t j) { return x(i[0], j); }); });
  });
}

}  // namespace
}  // namespace kernelgate::testing
