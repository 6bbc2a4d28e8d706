// From the pixels that differ from the empty scene to a person's mask. kernels/foreground.py describes each.
#pragma once

#include <array>

#include "kernels/resampling.h"

namespace gaitcore {

// All planes are (height, width), and masks hold 0 or 255.
GAITCORE_DECLARE(void solid_mask(const uint8_t* changed, const uint8_t* soft, int height, int width,
                                 uint8_t* mask))

GAITCORE_DECLARE(void clear_floor(uint8_t* mask, const uint8_t* strength, const uint8_t* shadowy, int height,
                                  int width, Rectangle person))

// `drawn` covers the `place` within `subtracted`. Gives the areas that `Merged` lists.
using Areas = std::array<int64_t, 4>;
GAITCORE_DECLARE(Areas merge_edges(const uint8_t* subtracted, int height, int width, const uint8_t* drawn,
                                   Rectangle place, int reach, uint8_t* merged))

}  // namespace gaitcore
