#include "kernels/phases.h"

#include <algorithm>

#include "bindings/binding.h"

namespace gaitcore {

static Array<double> phases_of(const Array<uint64_t>& frames, const Array<int64_t>& times, double period,
                               double smoothing) {
  require_shape(frames, "bits", {kAny, kSide});
  require_shape(times, "times", {frames.shape(0)});
  const int64_t *first = times.data(), *last = first + times.size();
  require(first == last || (*first >= 0 && std::is_sorted(first, last)), "times must rise from 0");
  require(period >= 1 && period <= 1e5 && smoothing > 0 && smoothing <= 1e5,
          "the period must be a frame or more, the smoothing above 0, and neither above 100,000");
  Array<double> found(frames.shape(0));
  {
    const ReleaseForFrames release(frames.shape(0));
    GAITCORE_CHOSEN(gait_phases)(frames.data(), first, times.size(), period, smoothing, found.mutable_data());
  }
  return found;
}

static const Submodule phases("phases", [](py::module_& module) { module.def("phases", phases_of); });

}  // namespace gaitcore
