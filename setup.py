"""Has CMake build the Python package's engine. CMAKE_ARGS is passed on to it."""
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent
LEFT_OUT = ("BUILD_BENCHMARK", "BUILD_TESTS", "ENABLE_C", "ENABLE_SPARSE", "INSTALL")


class BuildWithCMake(build_ext):  # type: ignore[misc]
    def build_extension(self, extension: Extension) -> None:
        folder = Path(self.build_temp).resolve()
        subprocess.run(["cmake", "-S", ROOT, "-B", folder, f"-DPython_EXECUTABLE={sys.executable}",
                        *(f"-DKEYFOLD_{part}=OFF" for part in LEFT_OUT),
                        "-DCMAKE_REQUIRE_FIND_PACKAGE_pybind11=ON",
                        *shlex.split(os.environ.get("CMAKE_ARGS", ""))], check=True)
        subprocess.run(["cmake", "--build", folder, "--target", "keyfold_python", "--parallel",
                        os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(os.cpu_count()))],
                       check=True)
        target = Path(self.get_ext_fullpath(extension.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / "python/keyfold" / target.name, target)


VERSION, = re.findall(r"project\(keyfold VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())

setup(version=VERSION, ext_modules=[Extension("keyfold._engine", [])],
      cmdclass={"build_ext": BuildWithCMake}, options={"build": {"build_base": "build-wheel"}})
