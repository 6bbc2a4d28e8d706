// Zivkovic's mixture of Gaussians for each pixel (MOG2), with three components, on vectors of pixels.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/target.h"

namespace gaitcore {

// The state of each block of pixels is (components, values, pixels), heaviest component first. The values are
// the weight, the variance, and the mean of each channel.
constexpr int kComponents = 3, kComponentValues = 5, kMixturePixels = 16;

// Learns `count` BGR `pixels` at `rate`, and marks with 255 those that the background does not explain.
GAITCORE_DECLARE(void update_mixture(float* state, const uint8_t* pixels, std::ptrdiff_t count, float rate,
                                     float background_share, float least_variance, uint8_t* changed))

}  // namespace gaitcore
