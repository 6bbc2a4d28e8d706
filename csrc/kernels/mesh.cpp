#include "kernels/mesh.h"

#include <algorithm>
#include <cmath>

namespace gaitcore::GAITCORE_TARGET {

void skin(const float* poses, const float* vertices, const std::int32_t* bones, const float* weights,
          std::ptrdiff_t count, float* posed) {
  for (std::ptrdiff_t vertex = 0; vertex < count; ++vertex) {
    float blend[12] = {};
    for (auto at = kBonesPerVertex * vertex; at < kBonesPerVertex * (vertex + 1); ++at) {
      const float* pose = poses + 12 * bones[at];
      for (int entry = 0; entry < 12; ++entry) blend[entry] += weights[at] * pose[entry];
    }
    const float* from = vertices + 3 * vertex;
    for (int axis = 0; axis < 3; ++axis) {
      const float* row = blend + 4 * axis;
      posed[3 * vertex + axis] = row[0] * from[0] + row[1] * from[1] + row[2] * from[2] + row[3];
    }
  }
}

void rasterise(const float* points, const std::int32_t* triangles, std::ptrdiff_t count,
               const Raster& raster) {
  // The first pixel at or after the least of three coordinates, and one past the last up to the greatest.
  const auto span = [](float a, float b, float c, float size) {
    return std::pair<int, int>(std::ceil(std::clamp(std::min({a, b, c}), 0.f, size)),
                               std::clamp(std::max({a, b, c}) + 1, 0.f, size));
  };
  for (std::ptrdiff_t face = 0; face < count; ++face) {
    const float* a = points + 3 * triangles[3 * face];
    const float* b = points + 3 * triangles[3 * face + 1];
    const float* c = points + 3 * triangles[3 * face + 2];
    const float bx = b[0] - a[0], by = b[1] - a[1], cx = c[0] - a[0], cy = c[1] - a[1];
    const float area = bx * cy - by * cx;
    if (!std::isnormal(area) || !(std::min({a[2], b[2], c[2]}) > 0)) continue;
    const auto [top, bottom] = span(a[1], b[1], c[1], raster.height);
    const auto [left, right] = span(a[0], b[0], c[0], raster.width);
    const float inverse = 1 / area;
    for (int y = top; y < bottom; ++y) {
      for (int x = left; x < right; ++x) {
        const float dx = x - a[0], dy = y - a[1];
        const float u = (dx * cy - dy * cx) * inverse, v = (bx * dy - by * dx) * inverse;
        const float nearness = a[2] + u * (b[2] - a[2]) + v * (c[2] - a[2]);
        const auto pixel = std::ptrdiff_t{y} * raster.width + x;
        if ((u >= 0) & (v >= 0) & (u + v <= 1) & (nearness > raster.nearness[pixel])) {
          raster.nearness[pixel] = nearness;
          raster.faces[pixel] = face;
          if (raster.barycentric) raster.barycentric[2 * pixel] = u, raster.barycentric[2 * pixel + 1] = v;
        }
      }
    }
  }
}

}  // namespace gaitcore::GAITCORE_TARGET
