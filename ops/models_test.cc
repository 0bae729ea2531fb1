// Checks the models at their full sizes. Defining them needs no device.

#include <string>

#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "kernelgate/testing/device/instance.h"

namespace kernelgate::testing {
namespace {

using ::testing::HasSubstr;

std::vector<Case> CasesOf(const std::string& op, const std::string& words) {
  const OpSpec& spec = *FindOps(RegisteredOps(), {op}).front();
  return ExpandCases(spec, absl::StrSplit(words, ' '), Cache::kCold);
}

// A layer's own inputs are its weights, and are named after it.
void ExpectParameters(const std::string& op, const std::string& words, int64_t wanted) {
  for (const Case& each : CasesOf(op, words)) {
    const absl::StatusOr<Definition> definition = Define(each);
    ASSERT_TRUE(definition.ok()) << each.id << ": " << definition.status();
    int64_t count = 0;
    for (const auto& state : definition->states) {
      const bool owned = state->name().find('.') != std::string::npos;
      if (owned && state->role() == Role::kIn) count += state->layout().count;
    }
    EXPECT_EQ(count, wanted) << each.id;
  }
}

TEST(ModelsTest, HaveTheParametersOfTheirOriginals) {
  ExpectParameters("ffn", "batch=1", 257 * 64 + 65 * 64);
  ExpectParameters("lenet", "batch=1", 44'426);
  // This is torchvision's 2,542,856 parameters, plus the stored statistics.
  ExpectParameters("mobilenet_v3", "batch=1", 2'554'968);
  ExpectParameters("tinyllama", "tokens=40", 1'100'048'384);
  constexpr int64_t kBlock = 4 * 769 * 768 + 769 * 3072 + 3073 * 768 + 4 * 768;
  ExpectParameters("transformer_encoder", "batch=2 tokens=256 dtype=f16 variant=graph",
                   (50'265 + 512) * 768 + 12 * kBlock + 769 * 10);
}

TEST(ModelsTest, RefuseSizesThatTheyCannotHave) {
  const auto refusal = [](const std::string& op, const std::string& words) {
    return std::string(Define(CasesOf(op, words).front()).status().message());
  };
  EXPECT_THAT(refusal("ffn", "batch=0"), HasSubstr("batch must be from 1 to"));
  EXPECT_THAT(refusal("mobilenet_v3", "batch=1 thinning=0"), HasSubstr("thinning must be"));
  EXPECT_THAT(refusal("tinyllama", "tokens=4 heads=8"), HasSubstr("width / heads"));
  EXPECT_THAT(refusal("tinyllama", "tokens=4 key_heads=5"), HasSubstr("multiple of key_heads"));
  EXPECT_THAT(refusal("tinyllama", "tokens=4 hidden=12"), HasSubstr("a multiple of 8"));
  EXPECT_THAT(refusal("transformer_encoder", "batch=1 tokens=513"), HasSubstr("from 1 to 512"));
  EXPECT_THAT(refusal("lstm", "rounds=1 steps=9"), HasSubstr("steps must be from 1 to 8"));
  EXPECT_THAT(refusal("load_weights", "layers=1 features=4"), HasSubstr("features must be"));
}

}  // namespace
}  // namespace kernelgate::testing
