#include "kernels/mesh.h"

#include <algorithm>

#include "bindings/binding.h"

namespace gaitcore {

static bool all_below(const Array<std::int32_t>& indices, py::ssize_t count) {
  std::uint32_t most = 0;  // a negative index wraps round to a large one
  for (auto* at = indices.data(); at < indices.data() + indices.size(); ++at)
    most = std::max<std::uint32_t>(most, *at);
  return !indices.size() || most < count;
}

static Array<float> skin_mesh(Array<float> poses, Array<float> vertices, Array<std::int32_t> bones,
                              Array<float> weights) {
  require_shape(poses, "poses", {kAny, 3, 4});
  require_shape(vertices, "vertices", {kAny, 3});
  const auto count = vertices.shape(0);
  require_shape(bones, "bones", {count, kBonesPerVertex});
  require_shape(weights, "weights", {count, kBonesPerVertex});
  require(all_below(bones, poses.shape(0)), "a vertex's bone has no pose");
  Array<float> posed({count, py::ssize_t{3}});
  float* out = posed.mutable_data();
  {
    py::gil_scoped_release released;
    GAITCORE_CHOSEN(skin)(poses.data(), vertices.data(), bones.data(), weights.data(), count, out);
  }
  return posed;
}

static void rasterise_mesh(Array<float> points, Array<std::int32_t> triangles, Array<std::int32_t> faces,
                           Array<float> nearness, Array<float> barycentric) {
  require_shape(points, "points", {kAny, 3});
  require_shape(triangles, "triangles", {kAny, 3});
  require_shape(faces, "faces", {kAny, kAny});
  const auto height = faces.shape(0), width = faces.shape(1);
  require(std::max(height, width) <= 1 << 16, "images must be at most 65536 pixels a side");
  require_shape(nearness, "nearness", {height, width});
  if (barycentric.size()) require_shape(barycentric, "barycentric", {height, width, 2});
  require(all_below(triangles, points.shape(0)), "a triangle's corner is no vertex");
  const Raster raster{static_cast<int>(height), static_cast<int>(width), faces.mutable_data(),
                      nearness.mutable_data(), barycentric.size() ? barycentric.mutable_data() : nullptr};
  py::gil_scoped_release released;
  GAITCORE_CHOSEN(rasterise)(points.data(), triangles.data(), triangles.shape(0), raster);
}

static const Submodule mesh("mesh", [](py::module_& module) {
  module.def("skin", skin_mesh);
  module.def("rasterise", rasterise_mesh);
});

}  // namespace gaitcore
