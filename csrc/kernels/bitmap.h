// A mask with a bit for each pixel, and its morphology. Only kernel sources include this.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/lanes.h"

namespace gaitcore::GAITCORE_TARGET {

// A structuring element: a rectangle with these half sides or, as OpenCV draws it, the disc within a square.
struct Element {
  int across, down;
  bool is_disc = false;

  int reach_at(int y) const { return is_disc ? std::lrint(std::sqrt(across * across - y * y)) : across; }
};

// Each row ends in a bit that is never set, so one flat loop over the words shifts all rows.
class Bitmap {
 public:
  Bitmap(int height, int width)
      : height_(height), width_(width), stride_(width / 64 + 1), words_(size() + 2) {}

  // Of the nonzero `pixels` (rows, columns), whose corner is put at (left, top). They must fit.
  Bitmap(int height, int width, const uint8_t* pixels, int rows, int columns, int left = 0, int top = 0)
      : Bitmap(height, width) {
    const uint8_t* const end = pixels + std::ptrdiff_t{rows} * columns;
    for (int y = 0; y < rows; ++y, pixels += columns) {
      for (int x = 0; x < columns; x += 64) {
        uint8_t last[64];
        const bool is_last = end - (pixels + x) < 64;
        if (is_last) std::fill(std::copy(pixels + x, end, last), std::end(last), 0);
        const uint64_t bits = foreground_bits(is_last ? last : pixels + x, 0) & first_bits(columns - x);
        uint64_t* to = row(top + y) + (left + x) / 64;
        to[0] |= bits << left % 64, to[1] |= bits >> 1 >> (63 - left % 64);
      }
    }
  }

  // As 0 and 255.
  void write(uint8_t* pixels) const {
    std::vector<uint64_t> line(8 * stride_);
    for (int y = 0; y < height_; ++y, pixels += width_) {
      const auto* bytes = reinterpret_cast<const uint8_t*>(row(y));
      for (int i = 0; i < (width_ + 7) / 8; ++i) {
        const uint64_t spread = (bytes[i] * 0x0101010101010101u & 0x8040201008040201u) + 0x7f7f7f7f7f7f7f7fu;
        line[i] = (spread >> 7 & 0x0101010101010101u) * 255;
      }
      std::memcpy(pixels, line.data(), width_);
    }
  }

  bool at(int x, int y) const {
    return x >= 0 && x < width_ && y >= 0 && y < height_ && row(y)[x / 64] >> x % 64 & 1;
  }
  void set(int y, int start, int stop) {
    for (int i = start / 64; 64 * i < stop; ++i)
      row(y)[i] |= first_bits(stop - 64 * i) & ~first_bits(start - 64 * i);
  }
  int64_t count() const {
    int64_t found = 0;
    for (const uint64_t word : words_) found += __builtin_popcountll(word);
    return found;
  }

  Bitmap operator&(const Bitmap& other) const {
    return with(other, [](auto a, auto b) { return a & b; });
  }
  Bitmap operator|(const Bitmap& other) const {
    return with(other, [](auto a, auto b) { return a | b; });
  }
  Bitmap operator~() const {
    return with(*this, [](auto a, auto) { return ~a; }).trimmed();
  }

  Bitmap dilated(Element element) const {
    Bitmap result(height_, width_), wide = *this;
    for (int y = element.down, reach = 0; y >= 0; --y) {
      for (; reach < element.reach_at(y); ++reach)
        wide = wide.beside([](auto a, auto b, auto c) { return a | b | c; });
      const std::ptrdiff_t offset = y * stride_, count = size() - offset;
      uint64_t* __restrict to = result.row(0);
      const uint64_t* __restrict from = wide.row(0);
      for (std::ptrdiff_t i = 0; i < count; ++i) to[i] |= from[i + offset];
      for (std::ptrdiff_t i = 0; i < count; ++i) to[i + offset] |= from[i];
    }
    return result;
  }
  // What lies outside counts as set.
  Bitmap eroded(Element element) const { return ~(~*this).dilated(element); }

  // Set where five or more of the nine pixels around are.
  Bitmap median() const {
    const auto odd = [](uint64_t a, uint64_t b, uint64_t c) { return a ^ b ^ c; };
    const auto most = [](uint64_t a, uint64_t b, uint64_t c) { return (a & b) | (c & (a | b)); };
    const Bitmap ones = beside(odd), twos = beside(most), carries = ones.above_and_below(most);
    const Bitmap unit = ones.above_and_below(odd), pair = twos.above_and_below(odd);
    return (twos.above_and_below(most) & (unit | carries | pair)) | (unit & carries & pair);
  }

 private:
  static uint64_t first_bits(int count) {
    return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << std::max(count, 0)) - 1;
  }
  std::ptrdiff_t size() const { return height_ * stride_; }
  uint64_t* row(int y) { return &words_[1 + y * stride_]; }
  const uint64_t* row(int y) const { return &words_[1 + y * stride_]; }

  Bitmap trimmed() && {
    for (int y = 0; y < height_; ++y) row(y)[stride_ - 1] &= first_bits(width_ % 64);
    return std::move(*this);
  }
  template <class Word>
  Bitmap mapped(Word word) const {
    Bitmap result(height_, width_);
    uint64_t* __restrict to = result.row(0);
    for (std::ptrdiff_t i = 0, count = size(); i < count; ++i) to[i] = word(i);
    return result;
  }
  template <class Fold>
  Bitmap with(const Bitmap& other, Fold of) const {
    return mapped([=, a = row(0), b = other.row(0)](auto i) { return of(a[i], b[i]); });
  }
  // These two give `of` each pixel and its two neighbours.
  template <class Fold>
  Bitmap beside(Fold of) const {
    const uint64_t* a = row(0);
    return mapped([=](auto i) { return of(a[i] << 1 | a[i - 1] >> 63, a[i], a[i] >> 1 | a[i + 1] << 63); })
        .trimmed();
  }
  template <class Fold>
  Bitmap above_and_below(Fold of) const {
    return mapped([=, a = row(0), step = stride_, count = size()](auto i) {
      return of(a[i < step ? i : i - step], a[i], a[i + step < count ? i + step : i]);
    });
  }

  int height_, width_;
  std::ptrdiff_t stride_;
  std::vector<uint64_t> words_;  // with a blank word at each end
};

}  // namespace gaitcore::GAITCORE_TARGET
