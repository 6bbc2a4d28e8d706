#include "kernels/mixture.h"

#include "bindings/binding.h"

namespace gaitcore {

static Array<uint8_t> unexplained(Array<float>& state, const Array<uint8_t>& picture, float rate,
                                  float background_share, float least_variance) {
  require_shape(picture, "picture", {kAny, kAny, 3});
  Array<uint8_t> changed({picture.shape(0), picture.shape(1)});
  const py::ssize_t blocks = (changed.size() + kMixturePixels - 1) / kMixturePixels;
  require_shape(state, "the mixture", {blocks, kComponents, kComponentValues, kMixturePixels});
  require(rate >= 0 && rate <= 0.5, "the rate must be from 0 to 0.5");
  {
    py::gil_scoped_release release;
    GAITCORE_CHOSEN(update_mixture)(state.mutable_data(), picture.data(), changed.size(), rate,
                                    background_share, least_variance, changed.mutable_data());
  }
  return changed;
}

static const Submodule mixture("mixture", [](py::module_& module) { module.def("update", unexplained); });

}  // namespace gaitcore
