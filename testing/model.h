// Public. A model: one problem made of layers, each of which is defined as an op is.
//
//   Model model(q);
//   const Tensor x = q.In("x", kF32, {8, 64});
//   const Tensor h = model.Add("scale", "row_scale", "dtype=f32 rows=8 cols=64", {{"x", x}})["y"];
//   model.Add("square", [&](Problem& layer) {
//     const Tensor y = layer.Out("y", kF32, h.shape());
//     layer.Launch([=](Stream stream) { return Square(h.device(), y.device(), 512, stream); });
//     layer.Expect(y, [=](const Index& i) { return h(i) * h(i); });
//   });
//
// A layer's reference reads what the device gave that layer, so errors do not add up from layer to
// layer, and a wrong layer fails alone. The model is timed whole, and then layer by layer.

#ifndef KERNELGATE_TESTING_MODEL_H_
#define KERNELGATE_TESTING_MODEL_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kernelgate/testing/op.h"

namespace kernelgate {

// Whether a call queues each kernel, or replays a graph that was captured from them beforehand.
enum class Dispatch { kSingle, kGraph };

// Mistakes are kept, as a Problem's are. Ask Problem::ok() before computing with the shape of a
// tensor that may have come from one.
class Model {
 public:
  // A layer's tensors, as inputs for the layers after it.
  class Layer {
   public:
    // Finds a tensor by the name that the layer's definition gave it.
    Tensor operator[](const std::string& name) const;

   private:
    friend class Model;
    Layer(Model& model, std::string name) : model_(&model), name_(std::move(name)) {}

    Model* model_;
    std::string name_;
    std::map<std::string, Tensor> tensors_;
  };

  // The model takes the place of the problem's Launch and Setup.
  explicit Model(Problem& problem, Dispatch dispatch = Dispatch::kSingle);
  Model(const Model&) = delete;

  // Layers run in the order in which they are added. A layer's own inputs are its weights; it must
  // not write to what it gets from another. Its own passes are left out.
  Layer Add(const std::string& name, const std::function<void(Problem&)>& define);
  // Adds one case of an op that is linked into the program, with some of its inputs given by name.
  Layer Add(const std::string& name, const std::string& op, const std::string& words,
            const std::map<std::string, Tensor>& inputs);

  // Returns the same memory as an input of another shape. Strides and offset are in elements.
  Tensor View(const Tensor& tensor, Shape shape, Shape strides = {}, int64_t offset = 0);

 private:
  struct Calls;

  Layer Adopt(const std::string& name, testing::Definition& layer);
  void Bind(testing::TensorState& view, const Tensor& tensor, int64_t offset);
  void ShareWorkspace(testing::TensorState& workspace);
  Tensor Refuse(const std::string& why);

  Problem& problem_;
  testing::Definition& definition_;
  std::shared_ptr<Calls> calls_;
  testing::TensorState* workspace_ = nullptr;
};

}  // namespace kernelgate

#endif  // KERNELGATE_TESTING_MODEL_H_
