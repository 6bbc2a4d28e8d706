#include "kernels/carve.h"

#include <pybind11/stl.h>

#include <algorithm>
#include <cstring>
#include <tuple>

#include "bindings/binding.h"
#include "kernels/pack_mask.h"

namespace gaitcore {

// A mask is an array of pixels, or a packed one's (height, width, first strip, top, words).
// `arrays` keeps what the view points to alive.
static View view_of(const py::object& mask, std::vector<py::object>& arrays) {
  View view{};
  if (py::isinstance<py::tuple>(mask)) {
    const auto [height, width, strip, top, words] =
        mask.cast<std::tuple<int, int, int, int, Array<uint32_t>>>();
    require_shape(words, "a packed mask", {kAny, kAny});
    require(0 < height && 0 < width && int64_t{height} * width < 1 << 30,
            "a mask must have 1 to 2^30 pixels");
    require(0 <= top && top + words.shape(1) <= height && 0 <= strip &&
                (strip + words.shape(0) - 1) * kStripWidth < width,
            "a packed mask's box must lie inside it");
    view = {{}, width, height, nullptr, words.data(), strip, top, int(words.shape(0)), int(words.shape(1))};
    arrays.push_back(words);
  } else {
    const auto pixels = mask.cast<Array<uint8_t>>();
    require_shape(pixels, "a mask", {kAny, kAny});
    require(0 < pixels.size() && pixels.size() < 1 << 30, "a mask must have 1 to 2^30 pixels");
    view.pixels = pixels.data(), view.width = pixels.shape(1), view.height = pixels.shape(0);
    arrays.push_back(pixels);
  }
  return view;
}

static py::tuple hull_of(const std::vector<py::object>& masks, const Array<double>& lenses,
                         std::array<int, 3> shape, int tolerance, int min_views) {
  const int count = masks.size();
  require(1 <= count && count <= kMaxViews, "there must be 1 to 128 masks");
  require_shape(lenses, "lenses", {count, sizeof(Lens) / sizeof(double)});
  require(0 <= tolerance && tolerance < count, "the tolerance must be from 0 to one less than the cameras");
  require(1 <= min_views && min_views <= count, "min_views must be from 1 to the number of cameras");
  for (const int size : shape)
    require(0 <= size && size <= 1 << 20, "a grid's side must be 0 to 2^20 voxels");
  std::vector<View> views(count);
  std::vector<py::object> arrays;
  for (int i = 0; i < count; ++i) {
    views[i] = view_of(masks[i], arrays);
    std::memcpy(&views[i].lens, lenses.data(i), sizeof(Lens));
  }
  std::vector<Columns> parts;
  {
    py::gil_scoped_release release;
    parts = GAITCORE_CHOSEN(carve)(views, shape, tolerance, min_views);
  }
  py::ssize_t found = 0;
  for (const Columns& part : parts) found += part.places.size() / 2;
  Array<int32_t> places({found, py::ssize_t{2}});
  Array<uint64_t> words({found, py::ssize_t{(shape[2] + 63) / 64}});
  auto* next_place = places.mutable_data();
  auto* next_word = words.mutable_data();
  for (const Columns& part : parts) {
    next_place = std::copy(part.places.begin(), part.places.end(), next_place);
    next_word = std::copy(part.words.begin(), part.words.end(), next_word);
  }
  return py::make_tuple(places, words);
}

static const Submodule carve("carve", [](py::module_& module) { module.def("carve", hull_of); });

}  // namespace gaitcore
