// Poses and draws a triangle mesh: linear blend skinning, and rasterising with a depth buffer.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/target.h"

namespace gaitcore {

constexpr int kBonesPerVertex = 3;

// `poses` is (bones, 3, 4), `vertices` and `posed` are (count, 3), `bones` and `weights` (count, 3).
GAITCORE_DECLARE(void skin(const float* poses, const float* vertices, const std::int32_t* bones,
                           const float* weights, std::ptrdiff_t count, float* posed))

struct Raster {
  int height, width;
  std::int32_t* faces;  // (height, width): the nearest triangle, or -1
  float* nearness;      // (height, width): its inverse depth, or 0
  float* barycentric;   // (height, width, 2): the weights of its second and third corners; may be null
};

// `points` is (vertices, 3): each one's pixel x and y, and its inverse depth. Triangles with a corner whose
// inverse depth is not positive are left out.
GAITCORE_DECLARE(void rasterise(const float* points, const std::int32_t* triangles, std::ptrdiff_t count,
                                const Raster& raster))

}  // namespace gaitcore
