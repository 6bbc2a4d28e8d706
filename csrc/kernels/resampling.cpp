#include "kernels/resampling.h"

#include <algorithm>
#include <cmath>

#include "kernels/dot.h"

namespace gaitcore::GAITCORE_TARGET {
namespace {

using std::ptrdiff_t;
using Colour = VectorOf<float, 16>::type;  // blue, green, red, and a lane that means nothing

// The logit of what lies outside a crop.
constexpr float kOutside = -4;
// The sum of this many rows fits 16 bits.
constexpr int kLargestBlock = 256;

Colour colour_at(const float* from) {
  Colour colour;
  std::memcpy(&colour, from, sizeof colour);
  return colour;
}

// One axis of a crop. The frame's pixels are averaged in blocks, since interpolation alone would alias.
struct Axis {
  struct Sample {
    int block;         // the first of two neighbours; block 0 and the last two lie outside the frame
    float weights[2];  // of each of their pixels
    float inside;      // the share of the sample that the frame shows
  };
  int size, first, blocks;  // `blocks` blocks of `size` pixels, from the pixel `first`
  std::vector<Sample> samples;

  Axis(double start, double step, int count, int limit) : size(1), samples(count) {
    while (2 * size <= step && 2 * size <= std::min(limit, kLargestBlock)) size *= 2;
    first = std::clamp(start, 0.0, 1.0 * limit);
    first -= first >= size ? size : 0;
    blocks =
        std::clamp<double>(std::floor((start + count * step - first) / size) + 2, 0, (limit - first) / size);
    for (int i = 0; i < count; ++i) {
      const double place = std::clamp((start + (i + 0.5) * step - first) / size + 0.5, 0.0, blocks + 1.0);
      const int block = place;
      const float late = place - block;
      const float inside = (block >= 1 && block <= blocks) * (1 - late) + (block < blocks) * late;
      samples[i] = {block, {(1 - late) / size, late / size}, inside};
    }
  }
};

// The sums of `count` rows, which lie `step` bytes apart. The rows that follow are fetched meanwhile.
void sum_rows(const uint8_t* __restrict from, ptrdiff_t step, int count, ptrdiff_t span,
              uint16_t* __restrict sums) {
  for (int row = 0; row < count; ++row, from += step) {
    for (ptrdiff_t i = 0; i < span; i += 64) __builtin_prefetch(from + 4 * step + i);
    if (row) {
      for (ptrdiff_t i = 0; i < span; ++i) sums[i] += from[i];
    } else {
      std::copy_n(from, span, sums);
    }
  }
}

// Gives each BGR pixel the sum of the block of `pitch` values that starts there, which needs no shuffling.
template <class T>
void sum_across(T* values, ptrdiff_t pitch, ptrdiff_t span) {
  for (ptrdiff_t step = 3; step < pitch; step *= 2) {
    for (ptrdiff_t i = 0; i < span; i += kLanes<T>)
      store(values + i, load(values + i) + load(values + i + step));
  }
}

// The first and one past the last of `count` items that pass `test`.
template <class Test>
std::pair<int, int> extent(int count, Test test) {
  int first = 0;
  while (first < count && !test(first)) ++first;
  while (count > first && !test(count - 1)) --count;
  return {first, count};
}

// The smallest rectangle that holds all values above 0.
template <class T>
Rectangle bounds(const T* __restrict values, int height, int width) {
  std::vector<uint8_t> columns(width), rows(height);
  uint8_t* __restrict used = columns.data();
  for (int y = 0; y < height; ++y, values += width) {
    uint8_t any = 0;
    for (int x = 0; x < width; ++x) used[x] |= values[x] > 0, any |= values[x] > 0;
    rows[y] = any;
  }
  const auto [left, right] = extent(width, [&](int x) { return used[x]; });
  const auto [top, bottom] = extent(height, [&](int y) { return rows[y]; });
  return {left, top, right - left, bottom - top};
}

}  // namespace

void crop(const uint8_t* frame, int frame_height, int frame_width, const Window& window, const float* gains,
          float beyond, int height, int width, uint8_t* out) {
  const Axis across(window.left, window.step, width, frame_width),
      down(window.top, window.step, height, frame_height);
  const ptrdiff_t span = ptrdiff_t{3} * across.blocks * across.size;
  // A row of the frame, between blocks of zeros, and one of the crop. Each has room for a last vector.
  const ptrdiff_t pitch = 3 * across.size;
  std::vector<float> row(span + 3 * pitch + 16), colours(3 * width + 16);
  std::vector<uint8_t> bytes(colours.size());
  const Colour gain = {gains[0], gains[1], gains[2], 0};
  std::vector<uint16_t> upper(span), lower(span);
  const auto sum_block = [&](int block, std::vector<uint16_t>& sums) {
    if (block < 1 || block > down.blocks) return std::fill(sums.begin(), sums.end(), 0);
    const ptrdiff_t line = down.first + (block - 1) * down.size;
    sum_rows(frame + 3 * (line * frame_width + across.first), 3 * frame_width, down.size, span, sums.data());
  };
  for (int y = 0, known = -2; y < height; ++y) {
    const Axis::Sample sample = down.samples[y];
    if (sample.block != known) {
      sample.block == known + 1 ? upper.swap(lower) : sum_block(sample.block, upper);
      sum_block((known = sample.block) + 1, lower);
    }
    std::transform(upper.begin(), upper.end(), lower.begin(), &row[pitch],
                   [=](uint16_t above, uint16_t below) {
                     return sample.weights[0] * above + sample.weights[1] * below;
                   });
    float* from = row.data();
    std::fill_n(from, pitch, 0);
    sum_across(from, pitch, pitch + span);
    float* to = colours.data();
    for (const auto& [block, weights, inside] : across.samples) {
      const Colour colour =
          weights[0] * colour_at(from + pitch * block) + weights[1] * colour_at(from + pitch * (block + 1));
      const Colour level = gain * colour + (beyond - beyond * sample.inside * inside);
      std::memcpy(to, &level, sizeof level);
      to += 3;
    }
    for (int i = 0; i < 3 * width; i += kLanes<float>) store_bytes(&bytes[i], load(&colours[i]));
    out = std::copy_n(bytes.data(), 3 * width, out);
  }
}

void shrink(const uint8_t* picture, ptrdiff_t row_bytes, int times, int height, int width, uint8_t* out) {
  const ptrdiff_t size = 1 << times, span = 3 * size * width;
  const uint16_t half = size * size / 2;
  std::vector<uint16_t> sums(span + 3 * size + kLanes<uint16_t>);
  std::vector<uint8_t> means(span), row(3 * width + 1);
  for (ptrdiff_t y = 0; y < height; ++y) {
    sum_rows(picture + size * y * row_bytes, row_bytes, size, span, sums.data());
    sum_across(sums.data(), 3 * size, span);
    for (ptrdiff_t i = 0; i < span; i += kLanes<uint16_t>)
      store(&sums[i], (load(&sums[i]) + half) >> 2 * times);
    std::copy_n(sums.begin(), span, means.begin());
    uint8_t *const from = means.data(), *const to = row.data();
    for (ptrdiff_t x = 0; x < width; ++x) std::memcpy(to + 3 * x, from + 3 * size * x, 4);
    out = std::copy_n(to, 3 * width, out);
  }
}

FrameMask frame_mask(const float* logits, int height, int width, const Window& window, int frame_height,
                     int frame_width) {
  const Rectangle lit = bounds(logits, height, width);
  const auto edge = [&](double start, int cells, int more, int limit) {
    return int(std::clamp(std::floor(start + cells * window.step) + more, 0.0, 1.0 * limit));
  };
  const int left = edge(window.left, lit.left - 1, 0, frame_width),
            top = edge(window.top, lit.top - 1, 0, frame_height);
  const int wide = edge(window.left, lit.left + lit.width + 1, 1, frame_width) - left;
  const int tall = edge(window.top, lit.top + lit.height + 1, 1, frame_height) - top;
  if (!lit.width || wide <= 0 || tall <= 0) return {};

  // A pixel lies `late` of the way from one cell to the next. Cells count from 1, after one that is outside.
  const auto locate = [&](double offset, int count, float& late) {
    const double place = std::clamp((offset + 0.5) / window.step + 0.5, 0.0, count + 1.0);
    return late = place - int(place), int(place);
  };
  std::vector<int> cells(wide);
  std::vector<float> lates(wide), padded(width + 3), upper(wide), lower(wide);
  for (int x = 0; x < wide; ++x) cells[x] = locate(left + x - window.left, width, lates[x]);
  const auto widen = [&](int y, float* __restrict to) {
    std::fill(padded.begin(), padded.end(), kOutside);
    if (y >= 1 && y <= height) std::copy_n(logits + (y - 1) * width, width, &padded[1]);
    for (int x = 0; x < wide; ++x)
      to[x] = padded[cells[x]] + lates[x] * (padded[cells[x] + 1] - padded[cells[x]]);
  };
  FrameMask mask{std::vector<uint8_t>(size_t(wide) * tall), {left, top, wide, tall}, {}};
  for (int y = 0, known = -2; y < tall; ++y) {
    float late;
    const int cell = locate(top + y - window.top, height, late);
    if (cell != known) {
      cell == known + 1 ? upper.swap(lower) : widen(cell, upper.data());
      widen((known = cell) + 1, lower.data());
    }
    std::transform(upper.begin(), upper.end(), lower.begin(), &mask.pixels[size_t(y) * wide],
                   [=](float above, float below) { return above + late * (below - above) > 0 ? 255 : 0; });
  }
  mask.tight = bounds(mask.pixels.data(), tall, wide);
  mask.tight.left += left, mask.tight.top += top;
  return mask;
}

}  // namespace gaitcore::GAITCORE_TARGET
