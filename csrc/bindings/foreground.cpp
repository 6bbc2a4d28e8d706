#include "kernels/foreground.h"

#include <pybind11/stl.h>

#include "bindings/binding.h"

namespace gaitcore {

static void require_planes(const Array<uint8_t>& first, std::initializer_list<const Array<uint8_t>*> others) {
  require_shape(first, "a mask", {kAny, kAny});
  require(first.size() > 0 && first.size() < 1 << 29, "a mask is empty or too large");
  for (const auto* other : others) require_shape(*other, "a plane", {first.shape(0), first.shape(1)});
}

static Array<uint8_t> solid_of(const Array<uint8_t>& changed, const Array<uint8_t>& soft) {
  require_planes(changed, {&soft});
  Array<uint8_t> mask({changed.shape(0), changed.shape(1)});
  {
    py::gil_scoped_release release;
    GAITCORE_CHOSEN(solid_mask)(changed.data(), soft.data(), mask.shape(0), mask.shape(1),
                                mask.mutable_data());
  }
  return mask;
}

static void clear_floor_of(Array<uint8_t>& mask, const Array<uint8_t>& strength,
                           const Array<uint8_t>& shadowy, const std::array<int, 4>& box) {
  require_planes(mask, {&strength, &shadowy});
  for (const int side : box) require(side > -(1 << 28) && side < 1 << 28, "the person's box is too large");
  GAITCORE_CHOSEN(clear_floor)(mask.mutable_data(), strength.data(), shadowy.data(), mask.shape(0),
                               mask.shape(1), {box[0], box[1], box[2], box[3]});
}

static py::tuple merged_of(const Array<uint8_t>& subtracted, const Array<uint8_t>& drawn, int left, int top,
                           int reach) {
  require_planes(subtracted, {});
  require_shape(drawn, "drawn", {kAny, kAny});
  const int height = subtracted.shape(0), width = subtracted.shape(1);
  require(std::min(left, top) >= 0 && left + drawn.shape(1) <= width && top + drawn.shape(0) <= height,
          "the drawn mask must lie within the subtracted one");
  require(reach > 0 && reach < 1 << 14, "the reach must be from 1 to 16383");
  Array<uint8_t> merged({height, width});
  Areas areas;
  {
    py::gil_scoped_release release;
    const Rectangle place{left, top, int(drawn.shape(1)), int(drawn.shape(0))};
    areas = GAITCORE_CHOSEN(merge_edges)(subtracted.data(), height, width, drawn.data(), place, reach,
                                         merged.mutable_data());
  }
  return py::make_tuple(merged, areas[0], areas[1], areas[2], areas[3]);
}

static const Submodule foreground("foreground", [](py::module_& module) {
  module.def("solid_mask", solid_of);
  module.def("clear_floor", clear_floor_of, py::arg().noconvert(), py::arg(), py::arg(), py::arg());
  module.def("merge_edges", merged_of);
});

}  // namespace gaitcore
