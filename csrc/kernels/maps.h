// The gait network's input. Stored networks depend on every constant of these; freeview/maps.py explains
// them.
#pragma once

#include "kernels/silhouette.h"

namespace gaitcore {

constexpr int kMaps = 8, kMapWidth = 44;

// Marks those of the aligned `frames` (count, 64) that have not lost a part.
GAITCORE_DECLARE(void whole_frames(const uint64_t* frames, std::ptrdiff_t count, bool* whole))

// `phases` (count,) are in radians, and `out` is (64, kMapWidth, kMaps).
GAITCORE_DECLARE(void pooled_maps(const uint64_t* frames, const double* phases, std::ptrdiff_t count,
                                  float* out))

}  // namespace gaitcore
