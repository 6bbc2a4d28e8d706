#include "kernels/mixture.h"

#include <algorithm>

#include "kernels/dot.h"

namespace gaitcore::GAITCORE_TARGET {
namespace {

using Floats = Vector<float>;
// Squared distances, in variances: within the first a pixel is explained, and within the second it is learnt.
constexpr float kExplained = 16, kLearnt = 9;
// Every weight also falls by this share of the rate, so that rare components end.
constexpr float kPruning = 0.05f;
constexpr float kVarianceRange = 4;
enum { kWeight, kVariance, kMean };

Floats update(float* state, const Floats* colour, float rate, float background_share, float least_variance) {
  Floats parts[kComponents][kComponentValues], total{}, changed = broadcast(255.f), waiting = broadcast(1.f);
#pragma GCC unroll 3
  for (int k = 0; k < kComponents; ++k) {
    Floats* part = parts[k];
    for (int i = 0; i < kComponentValues; ++i)
      part[i] = load(state + (k * kComponentValues + i) * kMixturePixels);
    Floats distance{};
    for (int c = 0; c < 3; ++c) distance += (colour[c] - part[kMean + c]) * (colour[c] - part[kMean + c]);
    // Only the first component that fits may take the pixel.
    const Floats room = part[kWeight] > 0 ? waiting * part[kVariance] : 0;
    changed = distance < (total < background_share ? kExplained * room : 0) ? 0 : changed;
    const Floats taken = distance < kLearnt * room ? broadcast(1.f) : 0;
    const Floats weight = (1 - rate) * part[kWeight] - kPruning * rate + taken * rate;
    const Floats pull = taken > 0 ? rate / weight : 0;
    for (int c = 0; c < 3; ++c) part[kMean + c] += pull * (colour[c] - part[kMean + c]);
    Floats variance = part[kVariance] + pull * (distance - part[kVariance]);
    variance = variance < least_variance ? least_variance : variance;
    part[kVariance] = variance > kVarianceRange * least_variance ? kVarianceRange * least_variance : variance;
    total += part[kWeight] = weight < kPruning * rate ? 0 : weight;
    waiting -= taken;
  }
  // A pixel that fitted none starts a component in place of the lightest.
  const auto starts = waiting * rate > 0;
  const Floats scale = (1 - waiting * rate) / total;
  for (auto& part : parts) part[kWeight] *= scale;
  const Floats fresh[] = {broadcast(rate), broadcast(least_variance), colour[0], colour[1], colour[2]};
  for (int i = 0; i < kComponentValues; ++i) parts[2][i] = starts ? fresh[i] : parts[2][i];
#pragma GCC unroll 2
  for (int k = kComponents - 1; k > 0; --k) {
    const auto rises = parts[k][kWeight] > parts[k - 1][kWeight];
    for (int i = 0; i < kComponentValues; ++i) {
      const Floats upper = parts[k - 1][i], lower = parts[k][i];
      parts[k - 1][i] = rises ? lower : upper, parts[k][i] = rises ? upper : lower;
    }
  }
  for (int i = 0; i < kComponents * kComponentValues; ++i)
    store(state + i * kMixturePixels, parts[i / kComponentValues][i % kComponentValues]);
  return changed;
}

}  // namespace

void update_mixture(float* state, const uint8_t* pixels, std::ptrdiff_t count, float rate,
                    float background_share, float least_variance, uint8_t* changed) {
  constexpr int kChunk = 256;
  uint8_t planes[3][kChunk] = {}, marks[kChunk];
  for (; count > 0; count -= kChunk) {
    const int size = std::min<std::ptrdiff_t>(count, kChunk);
    for (int i = 0; i < size; ++i) {
      for (int c = 0; c < 3; ++c) planes[c][i] = pixels[3 * i + c];
    }
    for (int block = 0; block < size; block += kMixturePixels) {
      for (int lane = 0; lane < kMixturePixels; lane += kLanes<float>) {
        const int at = block + lane;
        const Floats colour[] = {load_bytes(planes[0] + at), load_bytes(planes[1] + at),
                                 load_bytes(planes[2] + at)};
        store_bytes(marks + at, update(state + lane, colour, rate, background_share, least_variance));
      }
      state += kComponents * kComponentValues * kMixturePixels;
    }
    pixels += 3 * size, changed = std::copy_n(marks, size, changed);
  }
}

}  // namespace gaitcore::GAITCORE_TARGET
