#include "kernels/pack_mask.h"

#include <algorithm>

#include "bindings/binding.h"

namespace gaitcore {

static py::tuple packed(const Array<uint8_t>& mask, double least_area, double least_share) {
  require_shape(mask, "a mask", {kAny, kAny});
  require(0 < mask.size() && mask.size() < 1 << 30, "a mask must have 1 to 2^30 pixels");
  const Mask view{mask.data(), int(mask.shape(0)), int(mask.shape(1))};
  PackedBox box;
  {
    py::gil_scoped_release release;
    box = GAITCORE_CHOSEN(pack_mask)(view, least_area, least_share);
  }
  Array<uint32_t> words({box.strips, box.rows});
  std::copy(box.words.begin(), box.words.end(), words.mutable_data());
  Array<int32_t> outline({py::ssize_t(box.outline.size()), py::ssize_t{2}});
  int32_t* next = outline.mutable_data();
  for (const auto& vertex : box.outline) next = std::copy(vertex.begin(), vertex.end(), next);
  return py::make_tuple(box.first_strip, box.top, words, outline);
}

static const Submodule pack_mask("pack_mask", [](py::module_& module) { module.def("pack", packed); });

}  // namespace gaitcore
