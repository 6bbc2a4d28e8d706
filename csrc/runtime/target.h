// Each kernel is compiled once per instruction set, into that set's namespace.
#pragma once

#include <string>
#include <vector>

namespace gaitcore {

// The instruction sets that this CPU runs, narrowest first.
std::vector<std::string> supported_targets();

// Whether it also has AVX-VNNI beside AVX2, or SDOT beside NEON.
bool has_fused_dots();

// An index into supported_targets(); the widest until set.
int active_target();
void set_active_target(int index);

}  // namespace gaitcore

// GAITCORE_DECLARE(signature) declares a kernel for every set; GAITCORE_CHOSEN(name) is the active copy.
// setup.py says which sets it builds.
#define GAITCORE_IN(target, ...) \
  namespace target {             \
  __VA_ARGS__;                   \
  }
#if defined(GAITCORE_HAS_avx512)
#define GAITCORE_DECLARE(...) \
  GAITCORE_IN(baseline, __VA_ARGS__) GAITCORE_IN(avx2, __VA_ARGS__) GAITCORE_IN(avx512, __VA_ARGS__)
#define GAITCORE_CHOSEN(name) \
  (active_target() == 2 ? avx512::name : active_target() == 1 ? avx2::name : baseline::name)
#elif defined(GAITCORE_HAS_neon)
#define GAITCORE_DECLARE(...) GAITCORE_IN(baseline, __VA_ARGS__) GAITCORE_IN(neon, __VA_ARGS__)
#define GAITCORE_CHOSEN(name) (active_target() == 1 ? neon::name : baseline::name)
#else
#define GAITCORE_DECLARE(...) GAITCORE_IN(baseline, __VA_ARGS__)
#define GAITCORE_CHOSEN(name) baseline::name
#endif
