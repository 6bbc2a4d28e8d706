// Comparisons that end as one bit for each lane, which vector extensions cannot express.
#pragma once

#include "kernels/simd.h"

namespace gaitcore::GAITCORE_TARGET {

// Bit i is set where lane i is negative.
inline uint32_t negative_lanes(Vector<int64_t> words) {
#if defined(__AVX512BW__)
  return _mm512_movepi64_mask(__m512i(words));
#elif defined(__AVX2__)
  return _mm256_movemask_pd(__m256d(words));
#elif defined(__SSE2__)
  return _mm_movemask_pd(__m128d(words));
#else
  return (words[0] < 0) | (words[1] < 0) << 1;
#endif
}

inline uint32_t negative_lanes(Vector<int32_t> words) {
#if defined(__AVX512BW__)
  return _mm512_movepi32_mask(__m512i(words));
#elif defined(__AVX2__)
  return _mm256_movemask_ps(__m256(words));
#elif defined(__SSE2__)
  return _mm_movemask_ps(__m128(words));
#else
  return (words[0] < 0) | (words[1] < 0) << 1 | (words[2] < 0) << 2 | (words[3] < 0) << 3;
#endif
}

inline uint32_t nonzero_lanes(Vector<uint32_t> words) {
#if defined(__AVX512BW__)
  return _mm512_test_epi32_mask(__m512i(words), __m512i(words));
#else
  return negative_lanes(words != 0);
#endif
}

inline bool any(Vector<uint32_t> words) {
#if defined(__AVX2__) && !defined(__AVX512BW__)
  return !_mm256_testz_si256(__m256i(words), __m256i(words));
#elif defined(GAITCORE_NEON)
  return vmaxvq_u32(words);
#else
  return nonzero_lanes(words);
#endif
}

// Bit i is set where pixels[i] > threshold, for 64 pixels.
inline uint64_t foreground_bits(const uint8_t* pixels, uint8_t threshold) {
#if defined(__AVX512BW__)
  return _mm512_cmpgt_epu8_mask(_mm512_loadu_si512(pixels), _mm512_set1_epi8(threshold));
#elif defined(GAITCORE_NEON)
  // Each lane keeps its own bit, and three rounds of pairwise sums gather eight lanes in a byte.
  const auto places = uint8x16_t(vdupq_n_u64(0x8040201008040201u));
  const auto part = [&](int i) {
    return vcgtq_u8(vld1q_u8(pixels + 16 * i), vdupq_n_u8(threshold)) & places;
  };
  const uint8x16_t quads = vpaddq_u8(vpaddq_u8(part(0), part(1)), vpaddq_u8(part(2), part(3)));
  return vgetq_lane_u64(uint64x2_t(vpaddq_u8(quads, quads)), 0);
#else
  uint64_t bits = 0;
  for (int at = 0; at < 64; at += kVectorBytes) {
    const auto set = load(pixels + at) > threshold;
#if defined(__AVX2__)
    bits |= uint64_t{static_cast<uint32_t>(_mm256_movemask_epi8(reinterpret_cast<__m256i>(set)))} << at;
#elif defined(__SSE2__)
    bits |= uint64_t{static_cast<uint32_t>(_mm_movemask_epi8(reinterpret_cast<__m128i>(set)))} << at;
#else
    // The product gathers the eight bytes' low bits in its top byte.
    const auto words = (reinterpret_cast<Vector<uint64_t> >(set) & 0x0101010101010101u);
    for (int i = 0; i < 2; ++i) bits |= (words[i] * 0x0102040810204080u >> 56) << (at + 8 * i);
#endif
  }
  return bits;
#endif
}

}  // namespace gaitcore::GAITCORE_TARGET
