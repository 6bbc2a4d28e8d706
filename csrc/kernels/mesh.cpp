#include "kernels/mesh.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

#include "kernels/simd.h"

namespace gaitcore::GAITCORE_TARGET {
namespace {

struct Triangle {
  const float *a, *b, *c;
  float area;  // doubled, and signed

  Triangle(const float* points, const std::int32_t* corners)
      : a(points + 3 * corners[0]), b(points + 3 * corners[1]), c(points + 3 * corners[2]) {
    area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
  }

  // The weights of the second and the third corner at a pixel, or at a vector of pixels.
  template <class T>
  std::pair<T, T> barycentric(T x, T y) const {
    const T dx = x - a[0], dy = y - a[1];
    const float inverse = 1 / area;
    return {(dx * (c[1] - a[1]) - dy * (c[0] - a[0])) * inverse,
            (dy * (b[0] - a[0]) - dx * (b[1] - a[1])) * inverse};
  }
};

}  // namespace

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
  // Most triangles cover a few pixels, so one vector holds a small tile, and no branch depends on a pixel.
  constexpr int kWide = 4, kTall = kLanes<float> / kWide;
  struct Tile {
    Vector<float> nearness;
    Vector<std::int32_t> faces;
  };
  const std::ptrdiff_t across = (raster.width + kWide - 1) / kWide;
  std::vector<Tile> tiles(across * ((raster.height + kTall - 1) / kTall));
  Vector<float> columns{}, rows{};
  for (int lane = 0; lane < kLanes<float>; ++lane) columns[lane] = lane % kWide, rows[lane] = lane / kWide;
  // The first tile that holds a pixel between three coordinates, and one past the last.
  const auto span = [](float a, float b, float c, float size, int tile) {
    const int first = std::ceil(std::min(std::max(std::min({a, b, c}), 0.f), size));
    const int end = std::max(std::min(std::max({a, b, c}) + 1, size), 0.f);
    return std::pair(first / tile, (end + tile - 1) / tile);
  };
  for (std::int32_t face = 0; face < count; ++face) {
    const Triangle triangle(points, triangles + 3 * face);
    const auto [a, b, c, area] = triangle;
    if (!std::isnormal(area) || !(std::min({a[2], b[2], c[2]}) > 0)) continue;
    const auto [top, bottom] = span(a[1], b[1], c[1], raster.height, kTall);
    const auto [left, right] = span(a[0], b[0], c[0], raster.width, kWide);
    // One loop over the tiles is mispredicted once, and two loops twice.
    for (int row = top, column = left, remaining = (bottom - top) * (right - left); remaining--;) {
      const auto [u, v] = triangle.barycentric(columns + float(column * kWide), rows + float(row * kTall));
      const Vector<float> nearness = a[2] + u * (b[2] - a[2]) + v * (c[2] - a[2]);
      Tile& tile = tiles[row * across + column];
      const auto shown = (u >= 0) & (v >= 0) & (u + v <= 1) & (nearness > tile.nearness);
      tile = {shown ? nearness : tile.nearness, shown ? broadcast(face + 1) : tile.faces};
      const bool wraps = ++column == right;
      row += wraps, column -= wraps * (right - left);
    }
  }
  for (int y = 0; y < raster.height; ++y) {
    for (int x = 0; x < raster.width; ++x) {
      const auto pixel = std::ptrdiff_t{y} * raster.width + x;
      const Tile& tile = tiles[y / kTall * across + x / kWide];
      const int lane = y % kTall * kWide + x % kWide, face = tile.faces[lane] - 1;
      raster.faces[pixel] = face, raster.nearness[pixel] = tile.nearness[lane];
      if (raster.barycentric && face >= 0) {
        std::tie(raster.barycentric[2 * pixel], raster.barycentric[2 * pixel + 1]) =
            Triangle(points, triangles + 3 * face).barycentric<float>(x, y);
      }
    }
  }
}

}  // namespace gaitcore::GAITCORE_TARGET
