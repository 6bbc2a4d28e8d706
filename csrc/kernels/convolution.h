// A convolution as dot products of integers. Only kernel sources include this.
#pragma once

#include <algorithm>
#include <type_traits>

#include "kernels/dot.h"
#include "kernels/network.h"

namespace gaitcore::GAITCORE_TARGET {

// A tile of pixels by vectors of channels has as many sums as stay in registers.
#if defined(__AVX512BW__)
constexpr int kTilePixels = 6, kTileVectors = 4;
#elif defined(GAITCORE_NEON)
constexpr int kTilePixels = 4, kTileVectors = 4;
#else
constexpr int kTilePixels = 4, kTileVectors = 2;
#endif

// T is the type of `input`, and a sum of 1 is worth `unit` times its channel's scale.
template <class T, bool kFused>
class Convolution {
 public:
  Convolution(const Layer& layer, const Tensor& input, float unit, const Tensor& output)
      : layer_(layer),
        input_(input),
        output_(output),
        unit_(unit),
        words_((layer.columns * input.pixel_bytes + 3) / 4) {}

  // Weights are the outer loop, so that they stay in the nearest cache.
  void run() const {
    const int vectors = layer_.scales.size() / kLanes<int32_t>;
    for (int done = 0; done < vectors;) {
      const int left = vectors - done, tiles = (left + kTileVectors - 1) / kTileVectors;
      const int taken = (left + tiles - 1) / tiles;
      run_channels<kTileVectors>(done * kLanes<int32_t>, taken);
      done += taken;
    }
  }

 private:
  static Sums word_at(const uint8_t* from) {
    int32_t word;
    std::memcpy(&word, from, sizeof word);
    return broadcast(word);
  }

  template <int kVectors>
  void run_channels(int channel, int vectors) const {
    if constexpr (kVectors > 1) {
      if (vectors < kVectors) return run_channels<kVectors - 1>(channel, vectors);
    }
    constexpr int kPixels = kVectors == 1 ? 8 : kTilePixels;  // fewer sums would wait for each other
    for (int y = 0, x = 0; y < output_.height;) {
      const uint8_t* from[kPixels];
      uint8_t* to[kPixels];
      for (int p = 0; p < kPixels; ++p) {
        const int row = std::min(y, output_.height - 1);  // a last tile that is not full repeats pixels
        from[p] =
            input_.at<uint8_t>(row * layer_.stride - layer_.pad_rows, x * layer_.stride - layer_.pad_columns);
        to[p] = output_.at<uint8_t>(row, x);
        if (++x == output_.width) x = 0, ++y;
      }
      Sums sums[kPixels * kVectors];
      sum_tile<kPixels, kVectors>(from, channel, sums);
      store_tile<kPixels, kVectors>(sums, channel, to);
    }
  }

  // Inlined, it would move the sums between registers at every step.
  template <int kPixels, int kVectors>
  [[gnu::noinline]] void sum_tile(const uint8_t* const* from, int channel, Sums* out) const {
    constexpr bool kBytes = std::is_same_v<T, uint8_t>;
    const int32_t* weights[kVectors];
    // Where pairs are taken, a tile's channels are one block.
    [[maybe_unused]] const uint8_t* pairs = &layer_.pairs[channel / kBlockChannels * layer_.rows * words_];
    Sums sums[kPixels][kVectors];
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) {
      const unsigned own = channel + v * kLanes<int32_t>;
      weights[v] =
          layer_.weights[own / kBlockChannels * layer_.rows * words_].channels + own % kBlockChannels;
      const Sums start = kBytes ? load(&layer_.weight_sums[own]) * (kByteOffset - input_.zero) : Sums{};
#pragma GCC unroll 8
      for (int p = 0; p < kPixels; ++p) sums[p][v] = start;
    }
    for (std::ptrdiff_t row = 0, step = 0; row < layer_.rows; ++row) {
      std::ptrdiff_t at = row * input_.row_bytes;
      const std::ptrdiff_t row_end = at + 4 * words_;
      do {
        if constexpr (kBytes && kHasBytePairs && !kFused) {
          for (; at + 4 < row_end && pairs[step / kBlockChannels]; at += 8, step += 2 * kBlockChannels) {
            Sums own[kVectors][2];
#pragma GCC unroll 8
            for (int i = 0; i < 2 * kVectors; ++i)
              own[i / 2][i % 2] = load(weights[i / 2] + step + i % 2 * kBlockChannels);
#pragma GCC unroll 8
            for (int p = 0; p < kPixels; ++p) {
              const Sums values[2] = {word_at(from[p] + at), word_at(from[p] + at + 4)};
#pragma GCC unroll 8
              for (int v = 0; v < kVectors; ++v) sums[p][v] = dot_byte_pair(sums[p][v], values, own[v]);
            }
          }
          if (at == row_end) break;
        }
        Sums own[kVectors];
#pragma GCC unroll 8
        for (int v = 0; v < kVectors; ++v) own[v] = load(weights[v] + step);
#pragma GCC unroll 8
        for (int p = 0; p < kPixels; ++p) {
          const Sums values = word_at(from[p] + at);
#pragma GCC unroll 8
          for (int v = 0; v < kVectors; ++v) {
            sums[p][v] = kBytes ? dot_bytes<kFused>(sums[p][v], values, own[v])
                                : dot_shorts<kFused>(sums[p][v], values, own[v]);
          }
        }
        step += kBlockChannels;
      } while ((at += 4) < row_end);
    }
#pragma GCC unroll 24
    for (int i = 0; i < kPixels * kVectors; ++i) out[i] = sums[i / kVectors][i % kVectors];
  }

  template <int kPixels, int kVectors>
  void store_tile(const Sums* sums, int channel, uint8_t* const* to) const {
    const bool gives_floats = layer_.zero == kFloats;
    const Vector<float> least = broadcast(layer_.rectified ? 0 : -__builtin_inff());
    for (int v = 0; v < kVectors; ++v, channel += kLanes<int32_t>) {
      const Vector<float> scale = unit_ * load(&layer_.scales[channel]);
      const Vector<float> bias = load(&layer_.biases[channel]);
      for (int p = 0; p < kPixels; ++p) {
        const auto value =
            multiply_add(__builtin_convertvector(sums[p * kVectors + v], Vector<float>), scale, bias);
        if (gives_floats) {
          store(reinterpret_cast<float*>(to[p]) + channel, least > value ? least : value);
        } else {
          store_bytes(to[p] + channel, value);
        }
      }
    }
  }

  const Layer& layer_;
  const Tensor &input_, &output_;
  const float unit_;
  const std::ptrdiff_t words_;  // of four bytes, in a row of the window
};

}  // namespace gaitcore::GAITCORE_TARGET
