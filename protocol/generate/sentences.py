"""Turns each template of protocol/sentences.json into a C function, so that the compiler checks its use."""

from __future__ import annotations

import json
from string import Formatter

from .commands import c_string
from .specs import NOTICE, PROTOCOL


def c_blank(form: str) -> tuple[str, str]:
    """The type and the printf conversion of a blank with this format."""
    if form.endswith("d"):
        return "long long ", f"%{form[:-1]}lld"
    if form.endswith(("f", "g")):
        return "double ", f"%{form}"
    return "const char *", f"%{form}s"


def c_function(name: str, template: str) -> str:
    types, form, arguments = {}, "", ""
    for text, blank, blank_form, _ in Formatter().parse(template):
        form += text.replace("%", "%%")
        if blank:
            types[blank], conversion = c_blank(blank_form or "")
            form += conversion
            arguments += f", blanks.{blank}"
    fields = "".join(f"    {kind}{blank};\n" for blank, kind in types.items()) or "    char none;\n"
    return f"""
struct tstop_blanks_{name} {{
{fields}}};
static inline tstop_text *tstop_sentence_{name}(tstop_text *out, struct tstop_blanks_{name} blanks) {{
    (void)blanks;
    tstop_text_format(out, {c_string(form)}{arguments});
    return out;
}}
"""


def c_header() -> str:
    sentences = json.loads((PROTOCOL / "sentences.json").read_text(encoding="utf-8"))["sentences"]
    functions = "".join(c_function(name, template) for name, template in sentences.items())
    return f"""/* {NOTICE} */
#ifndef PROTOCOL_SENTENCES_H
#define PROTOCOL_SENTENCES_H

#include "base/text.h"

/* Appends a sentence, and gives `out`. Blanks go by name, as in .step = "3", or 0 if it has none. */
#define TSTOP_SAY(out, name, ...) tstop_sentence_##name((out), (struct tstop_blanks_##name){{__VA_ARGS__}})
{functions}
#endif
"""
