"""python3 -m protocol.generate WHAT OUT, from the repository's root."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Callable

from . import commands, methods, python_package, reference, sentences, typescript
from .specs import SpecError

WRITERS: dict[str, Callable[[], str]] = {
    "methods.h": methods.c_header,
    "methods.c": methods.c_source,
    "methods.md": reference.page,
    "command_table.h": commands.c_header,
    "command_table.c": commands.c_source,
    "commands.md": commands.reference_page,
    "sentences.h": sentences.c_header,
    "typescript": typescript.source,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m protocol.generate")
    parser.add_argument("what", choices=[*WRITERS, "python"])
    parser.add_argument("out", type=Path, help="the file to write; for python, the package's folder")
    arguments = parser.parse_args()
    try:
        if arguments.what == "python":
            files = {arguments.out / name: text for name, text in python_package.files().items()}
        else:
            files = {arguments.out: WRITERS[arguments.what]()}
    except SpecError as error:
        sys.exit(str(error))
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


main()
