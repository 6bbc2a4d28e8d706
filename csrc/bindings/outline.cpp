#include "kernels/outline.h"

#include "bindings/binding.h"

namespace gaitcore {

static py::tuple statistics_of(const Array<uint64_t>& frames) {
  require_shape(frames, "bits", {kAny, kSide});
  require(frames.shape(0) > 0, "bits must hold a frame");
  Array<float> corners({kCorners, 2, kSide}), extents({kExtents, kQuarters, kSide});
  {
    const ReleaseForFrames release(frames.shape(0));
    GAITCORE_CHOSEN(outline)(frames.data(), frames.shape(0), corners.mutable_data(), extents.mutable_data());
  }
  return py::make_tuple(corners, extents);
}

static const Submodule outline("outline", [](py::module_& module) { module.def("outline", statistics_of); });

}  // namespace gaitcore
