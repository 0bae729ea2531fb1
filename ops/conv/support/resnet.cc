#include "kernelgate/ops/conv/support/resnet.h"

namespace kernelgate::ops {
namespace {

struct Layer {
  int filters;
  int channels;
  int taps;
  int size;
  int stride;
  bool among_five = false;
};

constexpr Layer kLayers[] = {
    {64, 3, 7, 224, 2},          {64, 64, 1, 56, 1},          {64, 64, 3, 56, 1},
    {256, 64, 1, 56, 1},         {64, 256, 1, 56, 1},         {128, 256, 1, 56, 1},
    {128, 128, 3, 56, 2, true},  {512, 128, 1, 28, 1, true},  {128, 512, 1, 28, 1},
    {128, 128, 3, 28, 1, true},  {256, 512, 1, 28, 1},        {256, 256, 3, 28, 2},
    {1024, 256, 1, 14, 1},       {256, 1024, 1, 14, 1, true}, {256, 256, 3, 14, 1},
    {512, 1024, 1, 14, 1, true}, {512, 512, 3, 14, 2},        {2048, 512, 1, 7, 1},
    {512, 2048, 1, 7, 1},        {512, 512, 3, 7, 1},
};

template <class Predicate>
Shapes Layers(Predicate wanted) {
  using std::to_string;
  const auto square = [](int size) { return to_string(size) + "x" + to_string(size); };
  Shapes shapes;
  for (const Layer& layer : kLayers) {
    if (!wanted(layer)) continue;
    shapes.push_back("k=" + to_string(layer.filters) + " c=" + to_string(layer.channels) +
                     " filter=" + square(layer.taps) + " input=" + square(layer.size) +
                     " stride=" + to_string(layer.stride) + " pad=" + to_string(layer.taps / 2));
  }
  return shapes;
}

}  // namespace

Shapes ResNet50Layers() {
  return Layers([](const Layer&) { return true; });
}

Shapes FiveResNet50Layers() {
  return Layers([](const Layer& layer) { return layer.among_five; });
}

Shapes ResidualLayers() {
  return Layers([](const Layer& layer) { return layer.filters == 4 * layer.channels; });
}

}  // namespace kernelgate::ops
