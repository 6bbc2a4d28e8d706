// Measures of motion and shape around each aligned frame. Window sums are kept in doubles.
#pragma once

#include "kernels/silhouette.h"

namespace gaitcore {

constexpr int kCues = 40, kChangeFeatures = 90;

// frames: (count, 64) words at rising `times`, with count >= 2. cues: (count, 40), as freeview/cues.py
// lays them out. features: (count, 90). `fps` sets the lengths of the windows.
GAITCORE_DECLARE(void change_features(const uint64_t* frames, const int64_t* times, const float* cues,
                                      std::ptrdiff_t count, double fps, float* features))

}  // namespace gaitcore
