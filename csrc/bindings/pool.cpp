#include "kernels/pool.h"

#include "bindings/binding.h"

namespace gaitcore {

static Array<float> maps_of(const Array<uint64_t>& frames, const Array<float>& weights) {
  require_shape(frames, "bits", {kAny, kSide});
  require_shape(weights, "weights", {kAny, frames.shape(0)});
  Array<float> maps({weights.shape(0), py::ssize_t{kSide}, py::ssize_t{kSide}});
  {
    const ReleaseForFrames release(frames.shape(0));
    GAITCORE_CHOSEN(pool)(frames.data(), frames.shape(0), weights.data(), weights.shape(0),
                          maps.mutable_data());
  }
  return maps;
}

static const Submodule pool("pool", [](py::module_& module) { module.def("pool", maps_of); });

}  // namespace gaitcore
