#include "kernelgate/ops/gemm/support/shapes.h"

#include <initializer_list>

namespace kernelgate::ops {
namespace {

using std::to_string;

std::string Sizes(int m, int n, int k) {
  return "m=" + to_string(m) + " n=" + to_string(n) + " k=" + to_string(k);
}

std::string Cube(int size, int padding) {
  const std::string stride = to_string(size + padding);
  return Sizes(size, size, size) +
         (padding == 0 ? "" : " lda=" + stride + " ldb=" + stride + " ldc=" + stride);
}

Shapes Cubes(std::initializer_list<int> sizes, std::initializer_list<int> paddings = {0, 32, 64}) {
  Shapes shapes;
  for (const int size : sizes) {
    for (const int padding : paddings) shapes.push_back(Cube(size, padding));
  }
  return shapes;
}

// Returns six growing shapes for a chip with m / 8 compute units.
Shapes ShapesScaledFrom(int m) {
  return {Sizes(m, 1024, 1024),     Sizes(m, 2048, 2048),     Sizes(2 * m, 1024, 2048),
          Sizes(2 * m, 2048, 2048), Sizes(4 * m, 4096, 4096), Sizes(8 * m, 8192, 8192)};
}

Shapes With(const std::string& words, Shapes shapes) {
  for (std::string& shape : shapes) shape += " " + words;
  return shapes;
}

Shapes Joined(std::initializer_list<Shapes> lists) {
  Shapes shapes;
  for (const Shapes& list : lists) shapes.insert(shapes.end(), list.begin(), list.end());
  return shapes;
}

}  // namespace

Shapes CkShapesFor110Cus() {
  return {Sizes(1280, 1408, 1024), Sizes(1280, 2816, 2048), Sizes(2560, 1408, 2048),
          Sizes(2560, 2816, 2048), Sizes(5120, 5632, 4096), Sizes(7040, 8192, 8192)};
}

Shapes CkGemmShapes() {
  return Joined({ShapesScaledFrom(960), ShapesScaledFrom(832), CkShapesFor110Cus(),
                 Cubes({1024, 2048, 4096, 8192})});
}

Shapes CkSmallGemmShapes() {
  return Joined({{ShapesScaledFrom(960)[0], ShapesScaledFrom(960)[1], ShapesScaledFrom(832)[0],
                  ShapesScaledFrom(832)[1], CkShapesFor110Cus()[0], CkShapesFor110Cus()[1]},
                 Cubes({1024, 2048})});
}

Shapes CkBatchedShapes(bool batched) {
  const auto of = [&](int batches, int m, int size) {
    return Sizes(m, size, size) + (batched ? " batches=" + to_string(batches) : "");
  };
  return {of(8, 960, 1024), of(8, 1920, 2048), of(4, 3840, 4096), of(2, 7680, 8192)};
}

Shapes CkBatchedShapesAndCubes() {
  return Joined({CkBatchedShapes(), With("batches=8", Cubes({1024, 2048})),
                 With("batches=4", Cubes({4096})), With("batches=2", Cubes({8192}))});
}

Shapes CkBilinearShapes() {
  return Joined({With("broadcast=0,1", CkBatchedShapes(false)),
                 With("broadcast=1", Cubes({1000, 2000, 4000, 8000}, {0})),
                 Cubes({1024, 2048, 4096, 8192}, {32, 64})});
}

Shapes CkMixedTypeShapes() { return {"m=16,2048,8192 n=16,2048,8192 k=1024,8192,65536"}; }

Shapes CkOnnxShapes() {
  return With("m=384,24576", {"n=768 k=768,2304,3072", "n=3072 k=768", "n=1024 k=1024,3072,4096",
                              "n=4096 k=1024"});
}

Shapes CkGroupedShapes() {
  return With("k=128x192x256x512", {"m=256x512x1024x768 n=128x256x384x1024 lda=1024x1025x1044x1026 "
                                    "ldb=1024 ldc=1025x1024x1028x1024",
                                    "m=512x768x2048x128 n=128x256x384x1024 lda=1024x1025x2053x1026 "
                                    "ldb=1024 ldc=1025x1024x2054x1024",
                                    "m=256x512x1024x768 n=512x256x768x1024 lda=1024x1045x1034x1026 "
                                    "ldb=1024 ldc=1025x1063x1028x1024",
                                    "m=512x768x4096x768 n=128x768x512x2048 lda=1024x1027x4096x2050 "
                                    "ldb=1024x1024x1024x2048 ldc=1025x1024x4099x2049"});
}

Shapes CkFixedNkShapes() {
  return {"m=960x960x960x960 n=1024 k=1024", "m=960x960x960x960 n=2048 k=2048",
          "m=3840x3840x3840x3840 n=4096 k=4096", "m=7680x7680x7680x7680 n=8192 k=8192"};
}

}  // namespace kernelgate::ops
