// Undoes the row filters of a grey PNG a run at a time. A mask is nearly all runs of equal pixels, and
// general decoders go through it a byte at a time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/target.h"

namespace gaitcore {

// The bytes in one row of an image whose `depth` is 1 or 8 bits, without the row's filter type.
constexpr std::size_t png_row_bytes(std::size_t width, int depth) { return (width * depth + 7) / 8; }

// `filtered` is the inflated data of an image that is not interlaced: each row's filter type, then its bytes.
// Fills `pixels` (height × width; 1 bit becomes 0 or 255), or returns false for an unknown filter type.
GAITCORE_DECLARE(bool unfilter_grey_png(const uint8_t* filtered, int height, int width, int depth,
                                        uint8_t* pixels))

}  // namespace gaitcore
