// Packs a mask's foreground as bits, and finds its convex hull in the same pass. Both are exact.
#pragma once

#include <array>
#include <vector>

#include "kernels/silhouette.h"

namespace gaitcore {

constexpr int kStripWidth = 32;

// The box around the foreground, in strips 32 pixels wide. Bit i of a word is the strip's column i.
struct PackedBox {
  int first_strip = 0, top = 0, strips = 0, rows = 0;
  std::vector<uint32_t> words;                  // (strips, rows)
  std::vector<std::array<int32_t, 2>> outline;  // the convex hull's vertices, as x and y
};

// Blobs of fewer than `least_area` pixels, or under `least_share` of the largest, are left out of the hull.
// So are those under a quarter of the largest that lie apart from every bigger one.
GAITCORE_DECLARE(PackedBox pack_mask(Mask mask, double least_area, double least_share))

}  // namespace gaitcore
