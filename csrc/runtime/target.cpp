#include "runtime/target.h"

#include <atomic>

#if defined(GAITCORE_HAS_avx512)
#include <cpuid.h>
#elif defined(GAITCORE_HAS_neon) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace gaitcore {

std::vector<std::string> supported_targets() {
  std::vector<std::string> names{"baseline"};
#if defined(GAITCORE_HAS_avx512)
  __builtin_cpu_init();
  if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))) {
    return names;
  }
  names.push_back("avx2");
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vpopcntdq") &&
      __builtin_cpu_supports("avx512vnni")) {
    names.push_back("avx512");
  }
#elif defined(GAITCORE_HAS_neon)
  names.push_back("neon");
#endif
  return names;
}

bool has_fused_dots() {
  static const bool found = [] {
#if defined(GAITCORE_HAS_avx512)
    unsigned a = 0, b, c, d;
    return __get_cpuid_count(7, 1, &a, &b, &c, &d) && a >> 4 & 1;
#elif defined(GAITCORE_HAS_neon) && defined(__linux__)
    return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#elif defined(__ARM_FEATURE_DOTPROD)
    return true;
#else
    return false;
#endif
  }();
  return found;
}

static std::atomic<int> active{static_cast<int>(supported_targets().size()) - 1};

int active_target() { return active; }
void set_active_target(int index) { active = index; }

}  // namespace gaitcore
