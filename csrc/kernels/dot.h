// Dot products of small integers, four bytes to a lane. Only kernel sources include this.
//
// `kFused` takes one instruction for each: AVX-VNNI beside AVX2, or SDOT beside NEON. Not every CPU of those
// sets has it, so it is written as assembly, which the compiler cannot spread to other code.
#pragma once

#include "kernels/simd.h"

namespace gaitcore::GAITCORE_TARGET {

using Sums = Vector<int32_t>;

#if defined(GAITCORE_NEON)
constexpr int kByteOffset = 128;  // NEON multiplies only bytes of the same signedness
#else
constexpr int kByteOffset = 0;
#endif

// Adds to each lane its two 16-bit `values` times its two 16-bit `weights`. All lanes have the same values.
template <bool kFused>
inline Sums dot_shorts(Sums sums, Sums values, Sums weights) {
#if defined(__AVX512VNNI__)
  asm("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(values), "v"(weights));
  return sums;
#elif defined(__AVX2__) && !defined(__AVX512BW__)
  if (!kFused) return sums + Sums(_mm256_madd_epi16(__m256i(values), __m256i(weights)));
  asm("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sums) : "x"(values), "x"(weights));
  return sums;
#elif defined(__SSE2__) && !defined(__AVX2__)
  return sums + Sums(_mm_madd_epi16(__m128i(values), __m128i(weights)));
#elif defined(GAITCORE_NEON)
  const int16x8_t pair = int16x8_t(values);
  return vmlal_laneq_s16(vmlal_laneq_s16(sums, vmovn_s32(weights), pair, 0), vshrn_n_s32(weights, 16), pair,
                         1);
#else
  const auto low = [](Sums pairs) { return Sums(Vector<uint32_t>(pairs) << 16) >> 16; };
  return sums + low(values) * low(weights) + (values >> 16) * (weights >> 16);
#endif
}

// The same for four unsigned bytes, each less kByteOffset, and four signed weights from -64 to 64.
template <bool kFused>
inline Sums dot_bytes(Sums sums, Sums values, Sums weights) {
#if defined(__AVX512VNNI__)
  asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(values), "v"(weights));
  return sums;
#elif defined(__AVX2__) && !defined(__AVX512BW__)
  if (!kFused) {
    const __m256i pairs = _mm256_maddubs_epi16(__m256i(values), __m256i(weights));
    return sums + Sums(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
  }
  asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(values), "x"(weights));
  return sums;
#elif defined(GAITCORE_NEON)
  const int8x16_t a = int8x16_t(uint8x16_t(values) ^ 128), b = int8x16_t(weights);
  if (!kFused)
    return vpadalq_s16(sums, vpaddq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)), vmull_high_s8(a, b)));
#if defined(__ARM_FEATURE_DOTPROD)
  return vdotq_s32(sums, a, b);
#else
  asm(".arch armv8.2-a+dotprod\n\tsdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(a), "w"(b));
  return sums;
#endif
#else
  using Shorts = Vector<int16_t>;
  const auto a = Vector<uint16_t>(values), b = Vector<uint16_t>(weights);
  sums = dot_shorts<false>(sums, Sums(a & 255), Sums(Shorts(b << 8) >> 8));
  return dot_shorts<false>(sums, Sums(a >> 8), Sums(Shorts(b) >> 8));
#endif
}

// AVX2 widens its 16-bit sums by a second multiplication, which two words can share.
#if defined(__AVX2__) && !defined(__AVX512BW__)
constexpr bool kHasBytePairs = true;
#else
constexpr bool kHasBytePairs = false;
#endif

// Two `dot_bytes` at once, for weights so small that four products fit 16 bits.
inline Sums dot_byte_pair(Sums sums, const Sums (&values)[2], const Sums (&weights)[2]) {
#if defined(__AVX2__) && !defined(__AVX512BW__)
  const auto products = [&](int i) { return _mm256_maddubs_epi16(__m256i(values[i]), __m256i(weights[i])); };
  return sums + Sums(_mm256_madd_epi16(_mm256_add_epi16(products(0), products(1)), _mm256_set1_epi16(1)));
#else
  return dot_bytes<false>(dot_bytes<false>(sums, values[0], weights[0]), values[1], weights[1]);
#endif
}

// One byte for each lane.
inline Vector<float> load_bytes(const uint8_t* from) {
#if defined(__AVX512VNNI__)
  const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from));
  const Sums whole = Sums(_mm512_maskz_cvtepu8_epi32(0xffff, bytes));
#elif defined(__AVX2__) && !defined(__AVX512BW__)
  const Sums whole = Sums(_mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(from))));
#elif defined(GAITCORE_NEON)
  uint32_t word;
  std::memcpy(&word, from, sizeof word);
  const Sums whole = Sums(vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(word)))));
#else
  Sums whole{};
  for (int lane = 0; lane < kLanes<float>; ++lane) whole[lane] = from[lane];
#endif
  return __builtin_convertvector(whole, Vector<float>);
}

// Rounds each lane, and stores it as a byte from 0 to 255. Lanes must fit 32-bit integers.
inline void store_bytes(uint8_t* to, Vector<float> values) {
#if defined(__AVX512VNNI__)
  const Sums whole = Sums(_mm512_maskz_cvtps_epi32(0xffff, values));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to),
                   _mm512_maskz_cvtusepi32_epi8(0xffff, __m512i(whole < 0 ? 0 : whole)));
#elif defined(__AVX2__) && !defined(__AVX512BW__)
  const __m256i whole = _mm256_cvtps_epi32(values);
  const __m128i shorts = _mm_packs_epi32(_mm256_castsi256_si128(whole), _mm256_extracti128_si256(whole, 1));
  _mm_storel_epi64(reinterpret_cast<__m128i*>(to), _mm_packus_epi16(shorts, shorts));
#elif defined(GAITCORE_NEON)
  const uint16x4_t shorts = vqmovun_s32(vcvtnq_s32_f32(values));
  const uint8x8_t bytes = vqmovn_u16(vcombine_u16(shorts, shorts));
  std::memcpy(to, &bytes, kLanes<float>);
#else
  Sums whole = __builtin_convertvector(values + 0.5f, Sums);
  whole = whole < 0 ? 0 : whole;
  whole = whole > 255 ? 255 : whole;
  const auto bytes = __builtin_convertvector(whole, typename VectorOf<uint8_t, kLanes<float> >::type);
  std::memcpy(to, &bytes, sizeof bytes);
#endif
}

}  // namespace gaitcore::GAITCORE_TARGET
