#include "kernels/outline.h"

#include <pybind11/stl.h>

#include "bindings/binding.h"
#include "runtime/parallel.h"

namespace gaitcore {

static py::tuple statistics_of(const std::vector<Array<uint64_t>>& segments) {
  const int count = segments.size();
  Array<float> corners({count, kCorners, 2, kSide}), extents({count, kExtents, kQuarters, kSide});
  {
    const ReleaseForFrames release(count_frames(segments));
    parallel_for(count, [&](std::ptrdiff_t i) {
      GAITCORE_CHOSEN(outline)(segments[i].data(), segments[i].shape(0), corners.mutable_data(i),
                               extents.mutable_data(i));
    });
  }
  return py::make_tuple(corners, extents);
}

static const Submodule outline("outline", [](py::module_& module) { module.def("outlines", statistics_of); });

}  // namespace gaitcore
