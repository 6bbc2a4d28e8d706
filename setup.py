"""Build the extensions, compiling csrc/kernels once for each instruction set."""

import os
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pybind11
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

FLAGS = ["-std=c++17", "-O3", "-g0", "-Wall", "-Wextra", "-pthread", "-fvisibility=hidden"]
# Without fused multiply-adds, every instruction set rounds each product alike.
FLAGS += ["-ffp-contract=off", "-fno-math-errno"]
# Python's own flags make signed overflow wrap, which keeps the compiler from widening loop counters.
FLAGS += ["-fno-wrapv"]
AVX2 = ["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mlzcnt", "-mpopcnt"]
AVX512 = [*AVX2, *(f"-mavx512{part}" for part in ("f", "bw", "dq", "vl", "vpopcntdq", "vnni"))]
# Narrowest first: of an inline function's copies the linker keeps the first, which all its callers can run.
TARGETS = {"baseline": []}
if sysconfig.get_platform().endswith("x86_64"):
    TARGETS |= {"avx2": AVX2, "avx512": AVX512}
elif sysconfig.get_platform().endswith(("aarch64", "arm64")):
    TARGETS |= {"neon": ["-DGAITCORE_NEON"]}
FLAGS += [f"-DGAITCORE_HAS_{target}" for target in TARGETS]


def sources(pattern: str) -> list[str]:
    return sorted(map(str, Path().glob(pattern)))


class BuildPerTarget(build_ext):
    def build_extension(self, ext: Extension) -> None:
        if ext is self.extensions[0]:
            jobs = [
                (source, "shared", []) for source in [self.joined_bindings(), *sources("csrc/runtime/*.cpp")]
            ]
            for target, flags in TARGETS.items():
                defined = [*flags, f"-DGAITCORE_TARGET={target}"]
                jobs += [(source, target, defined) for source in sources("csrc/kernels/*.cpp")]
            with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
                ext.extra_objects = list(pool.map(lambda job: self.compile_one(*job), jobs))
        super().build_extension(ext)

    def joined_bindings(self) -> str:
        """One source that includes all the bindings, since compiling pybind11 for each takes a minute."""
        joined = Path(self.build_temp, "bindings.cpp")
        joined.parent.mkdir(parents=True, exist_ok=True)
        names = (Path(source).name for source in sources("csrc/bindings/*.cpp"))
        includes = "".join(f'#include "bindings/{name}"\n' for name in names)
        joined.write_text(f"#include <Python.h>\n{includes}")  # it must come before the standard headers
        return str(joined)

    def compile_one(self, source: str, folder: str, flags: list[str]) -> str:
        return self.compiler.compile(
            [source],
            output_dir=str(Path(self.build_temp, folder)),
            include_dirs=["csrc"],
            extra_postargs=[*FLAGS, *flags, "-isystem", pybind11.get_include()],
        )[0]


native = Extension(
    "gaitcore.kernels._native",
    sources=[],
    depends=sources("csrc/*/*"),
    language="c++",
    extra_link_args=["-pthread"],
)
setup(
    ext_modules=[native, *cythonize(sources("src/**/*.pyx"), build_dir="build", quiet=True)],
    cmdclass={"build_ext": BuildPerTarget},
)
