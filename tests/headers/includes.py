"""Who includes what, among the product's sources."""
import functools
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCES = sorted(str(path.relative_to(ROOT)) for folder in ("include", "src", "apps")
                 for path in (ROOT / folder).rglob("*")
                 if path.suffix in (".hpp", ".cpp", ".h", ".c"))


@functools.cache
def direct(source):
    """Our own files by their paths, and others as they are written."""
    names = re.findall(r'^\s*#\s*include\s*([<"])([^>"]+)', (ROOT / source).read_text(), re.M)
    found = []
    for quote, name in names:
        folders = ["include", "src"] + ([Path(source).parent] if quote == '"' else [])
        paths = [str((ROOT / folder / name).resolve()).removeprefix(f"{ROOT}/")
                 for folder in folders]
        found.append(next((path for path in paths if path in SOURCES), name))
    return found


def reached(source):
    found, waiting = set(), [source]
    while waiting:
        new = set(direct(waiting.pop())) - found
        found |= new
        waiting += new.intersection(SOURCES)
    return found
