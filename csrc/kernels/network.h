// Runs a small convolutional network in integers. kernels/network.py describes the layers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

#include "runtime/target.h"

namespace gaitcore {

enum class Operation { kConvolveBytes, kConvolveShorts, kAdd, kAverage, kEmbedRows, kShuffle, kVote };

// Four bytes of weights for each of 16 output channels.
constexpr int kBlockChannels = 16;
struct alignas(64) WeightBlock {
  int32_t channels[kBlockChannels];
};

// The zero point of a tensor that holds floats.
constexpr int kFloats = -1;

struct Layer {
  Operation operation;
  int input, second;   // tensors: 0 is the network's input, and i + 1 the result of layer i
  int channels, zero;  // of the result
  bool rectified, is_output;
  int rows, columns, stride, pad_rows, pad_columns;  // of a convolution's window
  std::vector<WeightBlock> weights;  // (blocks of channels, rows, words in a row of the window)
  std::vector<uint8_t> pairs;        // for each of those: whether `dot_byte_pair` may take it with the next
  std::vector<int32_t> weight_sums;  // for each channel, as are the next two
  std::vector<float> scales, biases;
};

// (height, width, channels) values. Bytes and shorts lie within a border of one pixel that stands for 0.
struct Tensor {
  int height, width, channels, zero;
  std::ptrdiff_t pixel_bytes, row_bytes;
  uint8_t* first;
  std::unique_ptr<uint8_t[]> memory;

  template <class T>
  T* at(std::ptrdiff_t y, std::ptrdiff_t x = 0) const {
    return reinterpret_cast<T*>(first + y * row_bytes + x * pixel_bytes);
  }
};

// `input` is contiguous: floats, or bytes of which `zero` stands for 0. Gives the results of the layers that
// are outputs. Throws std::invalid_argument if a layer does not fit its input.
GAITCORE_DECLARE(std::vector<Tensor> run_network(const std::vector<Layer>& layers, const void* input,
                                                 int height, int width, int channels, int zero, bool fused))

}  // namespace gaitcore
