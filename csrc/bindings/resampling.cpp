#include "kernels/resampling.h"

#include <pybind11/stl.h>

#include <array>
#include <cmath>

#include "bindings/binding.h"

namespace gaitcore {

static Window window_of(const std::array<double, 3>& given) {
  const auto [left, top, step] = given;
  require(std::abs(left) < 1e12 && std::abs(top) < 1e12 && step > 1e-6 && step < 1e12,
          "a window must have a finite place, and a step above 0");
  return {left, top, step};
}

static Array<uint8_t> crops_of(const Array<uint8_t>& frame, const std::vector<std::array<double, 3>>& windows,
                               int width, int height, const std::array<float, 3>& gains, uint8_t beyond) {
  require_shape(frame, "frame", {kAny, kAny, 3});
  require(std::max(frame.shape(0), frame.shape(1)) <= 1 << 20, "the frame is too large");
  require(std::min(width, height) > 0 && std::max(width, height) <= 1 << 12, "a crop's sides are 1 to 4096");
  for (const float gain : gains) require(gain >= 0 && gain < 1e3f, "gain must be 0 to 1000");
  Array<uint8_t> crops({int(windows.size()), height, width, 3});
  {
    py::gil_scoped_release release;
    for (size_t i = 0; i < windows.size(); ++i) {
      GAITCORE_CHOSEN(crop)(frame.data(), frame.shape(0), frame.shape(1), window_of(windows[i]), gains.data(),
                            beyond, height, width, crops.mutable_data(i));
    }
  }
  return crops;
}

static Array<uint8_t> shrunk(const py::array_t<uint8_t>& picture, int times) {
  require_shape(picture, "picture", {kAny, kAny, 3});
  require(times >= 1 && times <= 4, "a picture can be halved from 1 to 4 times at once");
  require(std::max(picture.shape(0), picture.shape(1)) <= 1 << 20, "the picture is too large");
  Array<uint8_t> small({picture.shape(0) >> times, picture.shape(1) >> times, py::ssize_t{3}});
  if (small.size()) {
    require(picture.strides(1) == 3 && picture.strides(2) == 1, "a picture's rows must be contiguous");
    py::gil_scoped_release release;
    GAITCORE_CHOSEN(shrink)(picture.data(), picture.strides(0), times, small.shape(0), small.shape(1),
                            small.mutable_data());
  }
  return small;
}

static py::tuple mask_in_frame(const Array<float>& logits, const std::array<double, 3>& window, int height,
                               int width) {
  require_shape(logits, "logits", {kAny, kAny});
  require(logits.size() < 1 << 24 && std::min(height, width) >= 0,
          "the logits or the frame cannot be so large");
  FrameMask mask;
  {
    py::gil_scoped_release release;
    mask = GAITCORE_CHOSEN(frame_mask)(logits.data(), logits.shape(0), logits.shape(1), window_of(window),
                                       height, width);
  }
  const auto &area = mask.area, &tight = mask.tight;
  Array<uint8_t> pixels({tight.height, tight.width});
  for (int y = 0; y < tight.height; ++y) {
    const size_t start = size_t(tight.top - area.top + y) * area.width + tight.left - area.left;
    std::copy_n(&mask.pixels[start], tight.width, pixels.mutable_data(y));
  }
  return py::make_tuple(pixels, tight.width ? tight.left : 0, tight.width ? tight.top : 0);
}

static const Submodule resampling("resampling", [](py::module_& module) {
  module.def("shrunk", shrunk);
  module.def("crops", crops_of);
  module.def("frame_mask", mask_in_frame);
});

}  // namespace gaitcore
