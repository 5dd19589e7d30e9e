"""Checks C++ text without making code, with the compiler and flags of the build.

KEYFOLD_COMPILE   a file of the command's words, one to a line
"""
import os
import subprocess
from pathlib import Path


def command():
    words = []
    for word in Path(os.environ["KEYFOLD_COMPILE"]).read_text().splitlines():
        if word in ("", "-D", "-I/usr/include"):
            continue
        if word.startswith("-I") and not Path(word[2:], "keyfold").is_dir():
            words += ["-isystem", word[2:]]  # others' warnings are not our business
        else:
            words += word[6:].split() if word.startswith("SHELL:") else [word]
    return words


def complaints(text, *flags):
    """What the compiler has to say."""
    done = subprocess.run([*command(), *flags, "-fsyntax-only", "-xc++", "-"], input=text,
                          capture_output=True, text=True, env={**os.environ, "LC_ALL": "C"})
    return done.stderr or ("" if done.returncode == 0 else f"status {done.returncode}")
