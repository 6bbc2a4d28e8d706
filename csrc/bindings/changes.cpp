#include "kernels/changes.h"

#include <algorithm>

#include "bindings/binding.h"

namespace gaitcore {

static Array<float> change_features_of(const Array<uint64_t>& frames, const Array<int64_t>& times,
                                       const Array<float>& cues, double fps) {
  require_shape(frames, "bits", {kAny, kSide});
  const py::ssize_t count = frames.shape(0);
  require_shape(times, "times", {count});
  require_shape(cues, "cues", {count, kCues});
  require(count >= 2, "bits must hold two frames or more");
  require(*times.data() >= 0 && std::is_sorted(times.data(), times.data() + count), "times must rise from 0");
  require(fps >= 1 && fps <= 1e5, "fps must be from 1 to 100,000");
  Array<float> features({count, py::ssize_t{kChangeFeatures}});
  {
    py::gil_scoped_release release;
    GAITCORE_CHOSEN(change_features)(frames.data(), times.data(), cues.data(), count, fps,
                                     features.mutable_data());
  }
  return features;
}

static const Submodule changes("changes",
                               [](py::module_& module) { module.def("features", change_features_of); });

}  // namespace gaitcore
