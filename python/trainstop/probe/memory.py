"""How much more memory this process may take before something ends it."""

from __future__ import annotations

import resource
from pathlib import Path
from typing import Iterator

# For each version of control groups: its folder, the limit's file, the usage's file, and the part of the
# usage that is only cached files.
_CGROUP_V2 = ("sys/fs/cgroup", "memory.max", "memory.current", "inactive_file")
_CGROUP_V1 = ("sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file")


def headroom(root: Path = Path("/")) -> int | None:
    """The bytes left under the tightest of the machine's memory, the control groups that Slurm and containers
    use, and `ulimit -v`. None where the system tells none of them."""
    return min((max(room, 0) for room in _rooms(root)), default=None)


def _rooms(root: Path) -> Iterator[int]:
    available = _figures(root / "proc/meminfo").get("MemAvailable")
    if available is not None:
        yield available * 1024

    address_limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    mapped = _figures(root / "proc/self/status").get("VmSize")
    if address_limit != resource.RLIM_INFINITY and mapped is not None:
        yield address_limit - mapped * 1024

    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            yield from _group_rooms(root, Path(group.lstrip("/")), _CGROUP_V1 if controllers else _CGROUP_V2)


def _group_rooms(root: Path, group: Path, names: tuple[str, str, str, str]) -> Iterator[int]:
    mount, limit_file, usage_file, cached = names
    for level in (group, *group.parents):
        folder = root / mount / level
        limit, usage = _text(folder / limit_file).strip(), _text(folder / usage_file).strip()
        if limit.isdigit() and usage.isdigit():
            yield int(limit) - int(usage) + _figures(folder / "memory.stat").get(cached, 0)


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""


def _figures(path: Path) -> dict[str, int]:
    rows = (line.split() for line in _text(path).splitlines())
    return {row[0].rstrip(":"): int(row[1]) for row in rows if len(row) > 1 and row[1].isdigit()}
