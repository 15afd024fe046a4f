"""Arms the probe as soon as a framework has been imported, and not before.

Every Python process under the launcher loads this, so it imports next to nothing.
"""

from __future__ import annotations

import importlib
import sys
from typing import TYPE_CHECKING, Any, Sequence

from trainstop.shield import shielded

if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType

# For each framework, the module whose arm() hooks it.
PROBES = {"torch": "trainstop.pytorch.arming"}


def install() -> None:
    if any(isinstance(finder, _Finder) for finder in sys.meta_path):
        return
    sys.meta_path.insert(0, _Finder())
    for framework in PROBES.keys() & sys.modules.keys():
        _arm(framework)


def _arm(framework: str) -> None:
    with shielded(f"hooking {framework}", "The job is UNGUARDED"):
        importlib.import_module(PROBES[framework]).arm()


class _Finder:
    """Asks the other finders. A spec is often only looked at, so it is the loader that arms."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in PROBES:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                if spec.origin and hasattr(spec.loader, "exec_module"):  # Not a mere folder of that name.
                    spec.loader = _Loader(spec)  # type: ignore[assignment]
                return spec
        return None


class _Loader:
    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._real: Any = spec.loader

    def __getattr__(self, name: str) -> object:
        return getattr(object.__getattribute__(self, "_real"), name)

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._real
        self._real.exec_module(module)
        _arm(self._spec.name)
