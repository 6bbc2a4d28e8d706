#include "kernels/network.h"

#include <pybind11/stl.h>

#include <cstring>
#include <stdexcept>

#include "bindings/binding.h"
#include "runtime/parallel.h"

namespace gaitcore {

// From a `Layer` of kernels/network.py.
static Layer layer_of(const py::handle& given, const std::vector<Layer>& before) {
  const auto number = [&](const char* name, int least, int most) {
    const int value = given.attr(name).cast<int>();
    require(least <= value && value <= most, "a layer of the network has a setting that is out of range");
    return value;
  };
  const auto tensor = [&](const char* name) {
    const int index = number(name, 0, before.size());
    require(!index || !before[index - 1].is_output, "an output of the network cannot be a layer's input");
    return index;
  };
  Layer layer{};
  layer.operation = Operation(number("operation", 0, int(Operation::kVote)));
  layer.input = tensor("input"), layer.second = tensor("second");
  layer.channels = number("channels", 1, 1 << 16), layer.zero = number("zero", kFloats, 255);
  layer.rectified = number("rectified", 0, 1),
  layer.is_output = number("is_output", 0, layer.zero == kFloats);
  layer.rows = number("rows", 1, 16), layer.columns = number("columns", 1, 16);
  layer.pad_rows = number("pad_rows", 0, 1), layer.pad_columns = number("pad_columns", 0, 1);
  layer.stride = number("stride", 1, 16);
  const auto copy = [&](const char* name, auto& to) {
    const py::array from = py::array::ensure(given.attr(name), py::array::c_style);
    to.resize(from.nbytes() / sizeof to[0]);
    if (!to.empty()) std::memcpy(to.data(), from.data(), to.size() * sizeof to[0]);
  };
  copy("weights", layer.weights), copy("weight_sums", layer.weight_sums);
  copy("scales", layer.scales), copy("biases", layer.biases), copy("pairs", layer.pairs);
  const size_t count = layer.scales.size();
  require(layer.biases.size() == count && layer.weight_sums.size() == count,
          "a layer's arrays differ in length");
  return layer;
}

struct Network {
  std::vector<Layer> layers;

  explicit Network(const py::list& given) {
    for (const auto& layer : given) layers.push_back(layer_of(layer, layers));
  }

  // For each output, (n, height, width, channels).
  template <class T>
  py::list run(const Array<T>& inputs, int zero, bool fused) const {
    require_shape(inputs, "the network's input", {kAny, kAny, kAny, kAny});
    require(inputs.size() > 0 && inputs.size() < 1 << 30, "the network's input is empty or too large");
    require(std::is_same_v<T, float> ? zero == kFloats : zero >= 0 && zero <= 255, "the zero does not fit");
    std::vector<std::vector<Tensor>> results(inputs.shape(0));
    try {
      py::gil_scoped_release release;
      parallel_for(inputs.shape(0), [&](std::ptrdiff_t i) {
        results[i] = GAITCORE_CHOSEN(run_network)(layers, inputs.data(i), inputs.shape(1), inputs.shape(2),
                                                  inputs.shape(3), zero, fused && has_fused_dots());
      });
    } catch (const std::invalid_argument& error) {
      require(false, error.what());
    }
    py::list outputs;
    for (size_t index = 0; index < results[0].size(); ++index) {
      const Tensor& like = results[0][index];
      Array<float> output({int(results.size()), like.height, like.width, like.channels});
      float* to = output.mutable_data();
      for (const auto& result : results) {
        for (int i = 0; i < like.height * like.width; ++i)
          to = std::copy_n(result[index].at<float>(0, i), like.channels, to);
      }
      outputs.append(output);
    }
    return outputs;
  }
};

static const Submodule network("network", [](py::module_& module) {
  py::class_<Network>(module, "Network")
      .def(py::init<const py::list&>())
      .def("run_bytes", &Network::run<uint8_t>)
      .def("run_floats", &Network::run<float>);
});

}  // namespace gaitcore
