#include "kernels/maps.h"

#include "bindings/binding.h"

namespace gaitcore {

static Array<bool> whole_of(const Array<uint64_t>& frames) {
  require_shape(frames, "bits", {kAny, kSide});
  Array<bool> whole(frames.shape(0));
  GAITCORE_CHOSEN(whole_frames)(frames.data(), frames.shape(0), whole.mutable_data());
  return whole;
}

static Array<float> network_maps_of(const Array<uint64_t>& frames, const Array<double>& phases) {
  require_shape(frames, "bits", {kAny, kSide});
  require_shape(phases, "phases", {frames.shape(0)});
  require(frames.shape(0) > 0, "maps need a frame at least");
  Array<float> maps({kSide, kMapWidth, kMaps});
  {
    const ReleaseForFrames release(frames.shape(0));
    GAITCORE_CHOSEN(pooled_maps)(frames.data(), phases.data(), frames.shape(0), maps.mutable_data());
  }
  return maps;
}

static const Submodule maps("maps", [](py::module_& module) {
  module.def("whole_frames", whole_of);
  module.def("pooled_maps", network_maps_of);
});

}  // namespace gaitcore
