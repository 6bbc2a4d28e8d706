// A mask as bits, in strips 32 pixels wide, so that the rows of a box are consecutive words.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/carve.h"
#include "kernels/lanes.h"

namespace gaitcore::GAITCORE_TARGET {

using Rows = Vector<uint32_t>;
constexpr int kRows = kLanes<uint32_t>;

// Both ends are included.
struct Box {
  int left, top, right, bottom;
};

constexpr int kWindowSide = 32;

// 32 pixels by 16 or 32, in which the rows of many can be looked up at once.
template <int kHeight>
struct Window {
  alignas(64) uint32_t rows[kHeight];

  Rows operator()(Rows y) const {
#if defined(__AVX512BW__)
    const __m512i first = __m512i(load(rows)), last = __m512i(load(rows + kHeight - kRows));
    return Rows(_mm512_permutex2var_epi32(first, __m512i(y), last));
#elif defined(__AVX2__)
    const auto sixteen = [&](int n) {
      const auto eight = [&](int m) { return _mm256_permutevar8x32_ps(__m256(load(rows + m)), __m256i(y)); };
      return _mm256_blendv_ps(eight(n), eight(n + 8), __m256(y << 28));
    };
    return Rows(kHeight == 16 ? sixteen(0)
                              : _mm256_blendv_ps(sixteen(0), sixteen(kHeight - 16), __m256(y << 27)));
#else
    for (int i = 0; i < kRows; ++i) y[i] = rows[y[i] % kHeight];
    return y;
#endif
  }
};

class BitMask {
 public:
  // `storage` may hold anything: what lies beyond the image is read, but never used.
  BitMask(const View& view, std::vector<uint32_t>& storage) : stride_(view.height + kWindowSide + 1) {
    storage.resize((view.width / 32 + 3) * stride_);
    words_ = storage.data();
    if (view.pixels) {
      pack(view.pixels, view.width, view.height);
      return;
    }
    std::fill(storage.begin(), storage.end(), 0);
    for (int strip = 0; strip < view.strips; ++strip)
      std::copy_n(view.words + size_t(strip) * view.rows, view.rows,
                  &words_[(view.first_strip + strip) * stride_ + view.top]);
  }

  bool at(int x, int y) const { return words_[x / 32 * stride_ + y] >> x % 32 & 1; }

  template <int kHeight>
  Window<kHeight> window(int left, int top) const {
    Window<kHeight> window;
    for (int y = 0; y < kHeight; y += kRows) store(window.rows + y, rows_at(left, top + y));
    return window;
  }

  struct Content {
    bool foreground, background;
  };
  // For a box no larger than a Window; it has no branches.
  template <int kHeight>
  [[gnu::always_inline]] Content in_window(Box box) const {
    const uint32_t* strip = &words_[unsigned(box.left) / 32 * stride_ + box.top];
    const uint64_t columns = ((uint64_t{2} << (box.right - box.left)) - 1) << (box.left & 31);
    const uint32_t first = columns, second = columns >> 32;
    Vector<int32_t> lanes{};
    for (int lane = 0; lane < kRows; ++lane) lanes[lane] = lane;
    Rows set{}, clear{};
    for (int y = 0; y < kHeight; y += kRows) {
      const Rows a = load(strip + y), b = load(strip + stride_ + y);
      const Rows within = Rows(lanes + y <= box.bottom - box.top);
      set |= ((a & first) | (b & second)) & within, clear |= ((~a & first) | (~b & second)) & within;
    }
    return {any(set), any(clear)};
  }

  Content in_box(Box box) const {
    Vector<int32_t> lanes{};
    for (int lane = 0; lane < kRows; ++lane) lanes[lane] = lane;
    Rows set{}, clear{};
    for (int strip = box.left / 32; strip <= box.right / 32; ++strip) {
      const uint32_t* words = &words_[strip * stride_];
      const uint32_t columns =
          ~0u << std::max(box.left - 32 * strip, 0) & ~0u >> std::max(32 * strip + 31 - box.right, 0);
      for (int y = box.top; y <= box.bottom; y += kRows) {
        const Rows within = Rows(lanes <= box.bottom - y) & columns, bits = load(words + y);
        set |= bits & within, clear |= ~bits & within;
      }
      if (any(set) && any(clear)) break;
    }
    return {any(set), any(clear)};
  }

 private:
  void pack(const uint8_t* pixels, int width, int height) {
    uint8_t padded[64] = {};
    for (int y = 0; y < height; ++y, pixels += width) {
      uint32_t* word = &words_[y];
      const auto keep = [&](uint64_t bits) {
        word[0] = bits, word[stride_] = bits >> 32, word += 2 * stride_;
      };
      int x = 0;
      for (; x + 64 <= width; x += 64) keep(foreground_bits(pixels + x, 0));
      if (x == width) continue;
      keep(width < 64 ? foreground_bits(static_cast<uint8_t*>(std::memcpy(padded, pixels, width)), 0)
                      : foreground_bits(pixels + width - 64, 0) >> (x + 64 - width));
    }
  }

  Rows rows_at(unsigned left, int top) const {
    const uint32_t* strip = &words_[left / 32 * stride_ + top];
    return load(strip) >> left % 32 | load(strip + stride_) << 1 << (31 - left % 32);
  }

  size_t stride_;
  uint32_t* words_;
};

}  // namespace gaitcore::GAITCORE_TARGET
