// Shape from Silhouette, coarse to fine. Voxel centres are projected in double precision, and a block
// is decided as a whole only where each of its voxels would be decided alike.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "runtime/target.h"

namespace gaitcore {

constexpr int kMaxViews = 128;

// One row of the table that kernels/carving.py builds.
struct Lens {
  double pose[3][4];  // from a voxel's indices to the camera's axes
  double focal_x, skew, centre_x, focal_y, centre_y;
  double k[8];  // OpenCV's order
  double fisheye;
  double reach;  // the radius at depth 1 beyond which the camera sees nothing
};

// A camera and its mask: either `pixels`, or the words (strips, rows) of a box that `pack_mask` made.
struct View {
  Lens lens;
  int width, height;
  const uint8_t* pixels;
  const uint32_t* words;
  int first_strip, top, strips, rows;
};

// The occupied columns of a grid: (x, y) for each, and (nz + 63) / 64 words in which bit z is a voxel.
struct Columns {
  std::vector<int32_t> places;
  std::vector<uint64_t> words;
};

// Keeps the voxels that at least `min_views` cameras see on their mask, and at most `tolerance` off it.
// The grid comes in parts.
GAITCORE_DECLARE(std::vector<Columns> carve(const std::vector<View>& views, std::array<int, 3> shape,
                                            int tolerance, int min_views))

}  // namespace gaitcore
