#include "kernels/network.h"

#include <cmath>
#include <stdexcept>

#include "kernels/convolution.h"

namespace gaitcore::GAITCORE_TARGET {
namespace {

using std::ptrdiff_t;

// Floats become integers up to this size. kernels/network.py scales the weights so that no sum overflows.
constexpr float kLargestShort = 8191;

void expect(bool fits) {
  if (!fits) throw std::invalid_argument("a layer of the network does not fit its input");
}

int whole_blocks(int channels) { return (channels + kBlockChannels - 1) / kBlockChannels * kBlockChannels; }

// `stored` values of T for each pixel. Integers get a border of `zero`.
template <class T>
Tensor make_tensor(int height, int width, int channels, int stored, int zero) {
  constexpr int kBorder = !std::is_same_v<T, float>, kAlignment = 64;
  const ptrdiff_t pixel = stored * sizeof(T), row = (width + 2 * kBorder) * pixel;
  const ptrdiff_t size = (height + 2 * kBorder) * row + 4;  // a window is read in whole words
  Tensor tensor{height, width, channels, zero, pixel, row, nullptr, nullptr};
  tensor.memory.reset(new uint8_t[size + kAlignment]);
  uint8_t* start = tensor.memory.get() + -reinterpret_cast<uintptr_t>(tensor.memory.get()) % kAlignment;
  tensor.first = start + kBorder * (row + pixel);
  if (kBorder) {
    std::memset(start, zero, row + pixel);
    for (int y = 0; y < height; ++y)
      std::memset(tensor.at<T>(y, width), zero, y + 1 < height ? 2 * pixel : pixel + row + 4);
  }
  return tensor;
}

Tensor result_of(const Layer& layer, int height, int width) {
  const auto make = layer.zero == kFloats ? make_tensor<float> : make_tensor<uint8_t>;
  return make(height, width, layer.channels, whole_blocks(layer.channels), layer.zero);
}

// The tensor in 16-bit integers. `unit` becomes the worth of 1.
Tensor as_shorts(const Tensor& input, float& unit) {
  const bool has_floats = input.zero == kFloats;
  const int stored = input.pixel_bytes / (has_floats ? sizeof(float) : 1), zero = input.zero;
  Tensor shorts = make_tensor<int16_t>(input.height, input.width, input.channels, stored, 0);
  const ptrdiff_t count = ptrdiff_t{input.width} * stored;
  if (!has_floats) {
    for (int y = 0; y < input.height; ++y) {
      std::transform(input.at<uint8_t>(y), input.at<uint8_t>(y) + count, shorts.at<int16_t>(y),
                     [=](uint8_t value) { return value - zero; });
    }
    return shorts;
  }
  // Compared as integers, the sizes keep their order, and NaN is the largest and spoils the result.
  int32_t largest = 1 << 26;
  for (ptrdiff_t i = 0; i < count * input.height; ++i) {
    int32_t bits;
    std::memcpy(&bits, input.at<float>(0) + i, sizeof bits);
    largest = std::max(largest, bits & INT32_MAX);
  }
  std::memcpy(&unit, &largest, sizeof unit);
  const float scale = std::min(1 / (unit /= kLargestShort), 1e38f);
  for (int y = 0; y < input.height; ++y) {
    std::transform(input.at<float>(y), input.at<float>(y) + count, shorts.at<int16_t>(y), [=](float value) {
      const float shifted = value * scale + 0x1.8p23f;  // its last bits are now the rounded value
      int32_t bits;
      std::memcpy(&bits, &shifted, sizeof bits);
      return static_cast<int16_t>(bits);
    });
  }
  return shorts;
}

template <class T>
Tensor convolve(const Layer& layer, const Tensor& input, float unit, [[maybe_unused]] bool fused) {
  const int spare_rows = input.height + 2 * layer.pad_rows - layer.rows;
  const int spare_columns = input.width + 2 * layer.pad_columns - layer.columns;
  const size_t words = layer.rows * ((layer.columns * input.pixel_bytes + 3) / 4);
  const size_t channels = whole_blocks(layer.channels);
  expect(input.zero != kFloats && spare_rows >= 0 && spare_columns >= 0);
  expect(layer.scales.size() == channels && layer.weights.size() == channels / kBlockChannels * words);
  expect(layer.pairs.size() == layer.weights.size());
  Tensor output = result_of(layer, spare_rows / layer.stride + 1, spare_columns / layer.stride + 1);
#if defined(GAITCORE_NEON) || (defined(__AVX2__) && !defined(__AVX512BW__))
  if (fused) {
    Convolution<T, true>(layer, input, unit, output).run();
    return output;
  }
#endif
  Convolution<T, false>(layer, input, unit, output).run();
  return output;
}

// `coarse` has the size of `fine`, half of it, or one pixel.
Tensor add(const Layer& layer, const Tensor& coarse, const Tensor& fine) {
  const int shift = coarse.height == fine.height ? 0 : coarse.height * coarse.width == 1 ? 30 : 1;
  const auto fits = [=](int few, int many) { return ((many - 1) >> shift) + 1 == few; };
  const int x_shift = coarse.width == 1 ? 30 : shift;
  expect(fits(coarse.height, fine.height) && (coarse.width == 1 || fits(coarse.width, fine.width)));
  expect(coarse.zero != kFloats && fine.zero != kFloats && layer.zero != kFloats && layer.scales.size() == 2);
  Tensor output = result_of(layer, fine.height, fine.width);
  const ptrdiff_t pixel = output.pixel_bytes, count = fine.width * pixel;
  expect(coarse.pixel_bytes == pixel && fine.pixel_bytes == pixel);
  const Vector<float> a = broadcast(layer.scales[0]), b = broadcast(layer.scales[1]);
  const Vector<float> bias = broadcast(layer.biases[0]);
  for (int y = 0; y < fine.height; ++y) {
    const uint8_t *first = coarse.at<uint8_t>(y >> shift), *second = fine.at<uint8_t>(y);
    uint8_t* to = output.at<uint8_t>(y);
    for (ptrdiff_t x = 0, at = 0; at < count; ++x) {
      for (ptrdiff_t c = 0; c < pixel; c += kLanes<float>, at += kLanes<float>) {
        store_bytes(to + at,
                    load_bytes(first + (x >> x_shift) * pixel + c) * a + load_bytes(second + at) * b + bias);
      }
    }
  }
  return output;
}

Tensor average(const Layer& layer, const Tensor& input) {
  Tensor output = result_of(layer, 1, 1);
  expect(input.zero != kFloats && layer.zero != kFloats && input.pixel_bytes == output.pixel_bytes);
  expect(layer.scales.size() == 1);
  for (int c = 0; c < input.pixel_bytes; c += kLanes<float>) {
    Vector<float> sums{};
    for (int y = 0; y < input.height; ++y) {
      for (int x = 0; x < input.width; ++x) sums += load_bytes(input.at<uint8_t>(y, x) + c);
    }
    store_bytes(output.first + c, sums * (layer.scales[0] / input.height / input.width) + layer.biases[0]);
  }
  return output;
}

Tensor embed_rows(const Layer& layer, const Tensor& input) {
  const int channels = input.channels, outputs = whole_blocks(layer.channels);
  expect(input.zero == kFloats && layer.zero == kFloats && channels % kBlockChannels == 0);
  expect(layer.biases.size() == size_t(input.height) * outputs);
  expect(layer.weights.size() * kBlockChannels == layer.biases.size() * 2 * channels);
  Tensor output = result_of(layer, input.height, 1);
  std::vector<float> pooled(2 * channels);
  for (int y = 0; y < input.height; ++y) {
    for (int c = 0; c < channels; c += kLanes<float>) {
      Vector<float> sums = load(input.at<float>(y) + c), most = sums;
      for (int x = 1; x < input.width; ++x) {
        const Vector<float> values = load(input.at<float>(y, x) + c);
        sums += values, most = values > most ? values : most;
      }
      store(&pooled[c], sums / float(input.width));
      store(&pooled[channels + c], most);
    }
    for (int c = 0; c < outputs; c += kLanes<float>) {
      const WeightBlock* weights = &layer.weights[size_t(y * outputs + c) / kBlockChannels * 2 * channels];
      Vector<float> sums[4] = {load(&layer.biases[y * outputs + c])};
      for (int i = 0; i < 2 * channels; i += 4) {
        for (int k = 0; k < 4; ++k) {
          const auto own = Vector<float>(load(weights[i + k].channels + c % kBlockChannels));
          sums[k] = multiply_add(broadcast(pooled[i + k]), own, sums[k]);
        }
      }
      store(output.at<float>(y) + c, sums[0] + sums[1] + sums[2] + sums[3]);
    }
  }
  return output;
}

Tensor shuffle(const Tensor& input) {
  expect(input.zero == kFloats && input.channels % 4 == 0);
  Tensor planes =
      make_tensor<float>(input.channels / 4, 2 * input.height, 2 * input.width, 2 * input.width, kFloats);
  for (int plane = 0; plane < planes.height; ++plane) {
    for (int y = 0; y < 2 * input.height; ++y) {
      const float* from = input.at<float>(y / 2) + 4 * plane + y % 2 * 2;
      float* to = planes.at<float>(plane, y);
      const ptrdiff_t step = input.pixel_bytes / sizeof(float), width = input.width;
      for (ptrdiff_t x = 0; x < width; ++x) std::memcpy(to + 2 * x, from + x * step, 2 * sizeof(float));
    }
  }
  return planes;
}

Tensor vote(const Layer& layer, const Tensor& input) {
  const int figures = layer.channels, cells = input.height * input.width;
  expect(input.zero == kFloats && layer.zero == kFloats && input.channels == 2 * figures);
  Tensor output = result_of(layer, 1, 1);
  for (int figure = 0; figure < figures; ++figure) {
    float most = -__builtin_inff(), total = 0, sum = 0;
    for (int i = 0; i < cells; ++i) most = std::max(most, input.at<float>(0, i)[figures + figure]);
    for (int y = 0; y < input.height; ++y) {
      for (int x = 0; x < input.width; ++x) {
        const float* cell = input.at<float>(y, x) + figure;
        const float place = figure % 2 ? (2 * y + 1.125f) / input.height : (2 * x + 1.125f) / input.width;
        const float weight = std::exp(cell[figures] - most);
        total += weight, sum += weight * (cell[0] + (figure < 4 ? place - 1 : 0));
      }
    }
    output.at<float>(0)[figure] = sum / total;
  }
  return output;
}

Tensor run_layer(const Layer& layer, const Tensor& input, const Tensor& second, bool fused) {
  switch (layer.operation) {
    case Operation::kConvolveBytes:
      return convolve<uint8_t>(layer, input, 1, fused);
    case Operation::kConvolveShorts: {
      float unit = 1;
      const Tensor shorts = as_shorts(input, unit);
      return convolve<int16_t>(layer, shorts, unit, fused);
    }
    case Operation::kAdd:
      return add(layer, input, second);
    case Operation::kAverage:
      return average(layer, input);
    case Operation::kEmbedRows:
      return embed_rows(layer, input);
    case Operation::kShuffle:
      return shuffle(input);
    default:
      return vote(layer, input);
  }
}

Tensor input_tensor(const void* input, int height, int width, int channels, int zero) {
  auto* bytes = static_cast<uint8_t*>(const_cast<void*>(input));
  const ptrdiff_t row = ptrdiff_t{width} * channels, size = sizeof(float);
  if (zero == kFloats) return {height, width, channels, zero, channels * size, row * size, bytes, nullptr};
  Tensor tensor = make_tensor<uint8_t>(height, width, channels, channels, zero);
  for (int y = 0; y < height; ++y) std::memcpy(tensor.at<uint8_t>(y), bytes + y * row, row);
  return tensor;
}

}  // namespace

std::vector<Tensor> run_network(const std::vector<Layer>& layers, const void* input, int height, int width,
                                int channels, int zero, bool fused) {
  std::vector<Tensor> tensors(layers.size() + 1), outputs;
  std::vector<size_t> last_use(tensors.size());
  for (size_t i = 0; i < layers.size(); ++i) last_use[layers[i].input] = last_use[layers[i].second] = i;
  tensors[0] = input_tensor(input, height, width, channels, zero);
  for (size_t i = 0; i < layers.size(); ++i) {
    const Layer& layer = layers[i];
    Tensor result = run_layer(layer, tensors[layer.input], tensors[layer.second], fused);
    (layer.is_output ? outputs.emplace_back() : tensors[i + 1]) = std::move(result);
    // The next layer then writes to memory that is still in the cache.
    for (const int used : {layer.input, layer.second}) {
      if (last_use[used] == i) tensors[used].memory.reset();
    }
  }
  return outputs;
}

}  // namespace gaitcore::GAITCORE_TARGET
