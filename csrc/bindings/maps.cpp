#include "kernels/maps.h"

#include <pybind11/stl.h>

#include "bindings/binding.h"
#include "runtime/parallel.h"

namespace gaitcore {

static Array<bool> whole_of(const Array<uint64_t>& frames) {
  require_shape(frames, "bits", {kAny, kSide});
  Array<bool> whole(frames.shape(0));
  GAITCORE_CHOSEN(whole_frames)(frames.data(), frames.shape(0), whole.mutable_data());
  return whole;
}

static Array<float> network_maps_of(const std::vector<Array<uint64_t>>& segments,
                                    const std::vector<Array<double>>& phases) {
  const py::ssize_t frames = count_frames(segments);
  const int count = segments.size();
  require(phases.size() == segments.size(), "each segment needs its phases");
  for (int i = 0; i < count; ++i) require_shape(phases[i], "phases", {segments[i].shape(0)});
  Array<float> maps({count, kSide, kMapWidth, kMaps});
  {
    const ReleaseForFrames release(frames);
    parallel_for(count, [&](std::ptrdiff_t i) {
      GAITCORE_CHOSEN(pooled_maps)(segments[i].data(), phases[i].data(), segments[i].shape(0),
                                   maps.mutable_data(i));
    });
  }
  return maps;
}

static const Submodule maps("maps", [](py::module_& module) {
  module.def("whole_frames", whole_of);
  module.def("pooled_maps", network_maps_of);
});

}  // namespace gaitcore
