#include "kernels/png.h"

#include <string_view>

#include "bindings/binding.h"

namespace gaitcore {

static py::object unfilter_png(std::string_view filtered, int height, int width, int depth) {
  require(height > 0 && width > 0 && width < 1 << 30, "an image needs a positive size");
  require(depth == 1 || depth == 8, "the depth must be 1 or 8");
  require(filtered.size() == height * (png_row_bytes(width, depth) + 1), "the rows do not fill the image");
  Array<uint8_t> pixels({height, width});
  bool whole;
  {
    py::gil_scoped_release release;
    whole = GAITCORE_CHOSEN(unfilter_grey_png)(reinterpret_cast<const uint8_t*>(filtered.data()), height,
                                               width, depth, pixels.mutable_data());
  }
  return whole ? py::object(pixels) : py::none();
}

static const Submodule png("png", [](py::module_& module) { module.def("unfilter", unfilter_png); });

}  // namespace gaitcore
