#include "kernelgate/cpu/harness/op.h"

#include <algorithm>
#include <limits>

#include "kernelgate/cpu/harness/text.h"
#include "kernelgate/runtime/harness/values.h"

namespace kernelgate::cpu {
namespace {

constexpr int64_t kMaxElements = std::numeric_limits<int32_t>::max();
// Sums of a million products of such numbers are exact in f32.
constexpr double kLargestWhole = 3;

int64_t ElementsOf(Problem::Extents extents) {
  int64_t count = 1;
  for (const int64_t extent : extents) {
    if (extent < 1) Fail("these sizes leave a tensor empty: is the window larger than the image?");
    if (extent > kMaxElements / count) Fail("these sizes give a tensor 2^31 elements or more");
    count *= extent;
  }
  return count;
}

}  // namespace

int64_t Sizes::operator[](const char* name) const {
  for (const auto& [each, value] : values) {
    if (each == name) return value;
  }
  Fail(Format("the op asks for the size '%s', which its cases lack", name));
}

const float* Problem::In(Extents extents, double low, double high) {
  Buffer& buffer = read_.emplace_back(ElementsOf(extents));
  harness::Generator generator = {.seed = harness::Mix(read_.size()), .low = low, .high = high};
  if (inputs_ == Inputs::kWhole) generator = {generator.seed, -kLargestWhole, kLargestWhole, true};
  int64_t number = 0;
  for (float& value : buffer.floats()) value = static_cast<float>(generator(number++));
  buffer.MakeReadOnly();
  bytes_ += buffer.floats().size_bytes();
  return buffer.floats().data();
}

float* Problem::Out(Extents extents) {
  output_ = written_.emplace_back(ElementsOf(extents)).floats();
  bytes_ += output_.size_bytes();
  return output_.data();
}

float* Problem::Temporary(Extents extents) {
  return written_.emplace_back(ElementsOf(extents)).floats().data();
}

void Problem::Poison() {
  for (Buffer& buffer : written_) buffer.Poison();
}

bool Problem::BandsAreIntact() const {
  return std::ranges::all_of(written_, &Buffer::BandIsIntact);
}

std::vector<Sizes> ExpandCases(const Op& op, const std::string& text) {
  const std::vector<std::string> names = Split(op.perf, " ");
  const std::vector<std::string> words = Split(text, " ");
  const std::string hint =
      Format("'%s' is no case of %s: give each size once, from 1 up, as in '%s'", text.c_str(),
             op.name.c_str(), op.perf.c_str());
  if (words.size() != names.size()) Fail(hint);
  std::vector<Sizes> cases(1);
  for (const std::string& example : names) {
    const std::string name = example.substr(0, example.find('='));
    const auto word = std::ranges::find_if(
        words, [&](const std::string& each) { return each.starts_with(name + "="); });
    if (word == words.end()) Fail(hint);
    std::vector<Sizes> longer;
    for (const Sizes& sizes : cases) {
      for (const std::string& number : Split(word->substr(name.size() + 1), ",")) {
        const std::optional<int64_t> value = ParseCount(number, kMaxElements);
        if (!value) Fail(hint);
        longer.emplace_back(sizes).values.emplace_back(name, *value);
      }
    }
    if (longer.empty()) Fail(hint);
    cases = std::move(longer);
  }
  return cases;
}

std::string CaseId(const Op& op, const Sizes& sizes, const std::string& variant) {
  std::string id = op.name + "/f32/";
  for (const auto& [name, value] : sizes.values) id += name + std::to_string(value) + "_";
  id.back() = '/';
  return id + variant;
}

}  // namespace kernelgate::cpu
