"""The launcher puts this folder on PYTHONPATH, so that every Python under it runs this file as it starts.

That may be an interpreter in which trainstop is not installed, or one too old for it.
"""

import importlib.util
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))


def install_probe() -> None:
    if sys.hexversion < 0x03080000 or os.environ.get("TRAINSTOP", "").lower() == "off":
        return
    # By its path: the folder that holds the package may be another interpreter's site-packages.
    package = os.path.dirname(os.path.dirname(HERE))
    spec = importlib.util.spec_from_file_location("trainstop", os.path.join(package, "__init__.py"))
    if "trainstop" not in sys.modules and spec and spec.loader:
        sys.modules["trainstop"] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    importlib.import_module("trainstop.launch.arming").install()


def run_the_users_own() -> None:
    ours = sys.modules.pop("sitecustomize")
    try:
        if importlib.util.find_spec("sitecustomize"):
            importlib.import_module("sitecustomize")
    finally:
        sys.modules.setdefault("sitecustomize", ours)  # The import that is running this expects one.


if __name__ == "sitecustomize":
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != HERE]
    try:
        install_probe()
    finally:
        run_the_users_own()
