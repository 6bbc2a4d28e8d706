// Between a frame and a network's crop of it. Edges are in pixels, and pixel i covers i to i + 1.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/target.h"

namespace gaitcore {

// A crop's corner in the frame, and how many of the frame's pixels one of its own spans.
struct Window {
  double left, top, step;
};

struct Rectangle {
  int left, top, width, height;
};

// `pixels` holds `area`, of which `tight` is the part that is not empty. Both are placed in the frame.
struct FrameMask {
  std::vector<uint8_t> pixels;
  Rectangle area, tight;
};

// BGR to BGR, times three `gains`. What lies outside the frame is the grey `beyond`.
GAITCORE_DECLARE(void crop(const uint8_t* frame, int frame_height, int frame_width, const Window& window,
                           const float* gains, float beyond, int height, int width, uint8_t* out))

// The means of BGR blocks of 2^times pixels a side, up to 16. `height` and `width` are those of `out`.
GAITCORE_DECLARE(void shrink(const uint8_t* picture, std::ptrdiff_t row_bytes, int times, int height,
                             int width, uint8_t* out))

// 255 where the interpolated `logits` (height, width) are above 0.
GAITCORE_DECLARE(FrameMask frame_mask(const float* logits, int height, int width, const Window& window,
                                      int frame_height, int frame_width))

}  // namespace gaitcore
