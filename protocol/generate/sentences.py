"""Turns each template of protocol/sentences.json into a C function, so that the compiler checks its use."""

from __future__ import annotations

import json
from string import Formatter

from .commands import c_string
from .specs import NOTICE, PROTOCOL


def c_function(name: str, template: str) -> str:
    parts = list(Formatter().parse(template))
    blanks = [blank for _, blank, _, _ in parts if blank]
    fields = "".join(f"    const char *{blank};\n" for blank in dict.fromkeys(blanks)) or "    char none;\n"
    form = "".join(text.replace("%", "%%") + ("%s" if blank else "") for text, blank, _, _ in parts)
    arguments = "".join(f", blanks.{blank}" for blank in blanks)
    return f"""
struct tstop_blanks_{name} {{
{fields}}};
static inline void tstop_sentence_{name}(tstop_text *out, struct tstop_blanks_{name} blanks) {{
    (void)blanks;
    tstop_text_format(out, {c_string(form)}{arguments});
}}
"""


def c_header() -> str:
    sentences = json.loads((PROTOCOL / "sentences.json").read_text(encoding="utf-8"))["sentences"]
    functions = "".join(c_function(name, template) for name, template in sentences.items())
    return f"""/* {NOTICE} */
#ifndef PROTOCOL_SENTENCES_H
#define PROTOCOL_SENTENCES_H

#include "base/text.h"

/* Appends a sentence. Each of its blanks is given by name, as in .step = "3", or 0 if it has none. */
#define TSTOP_SAY(out, name, ...) tstop_sentence_##name((out), (struct tstop_blanks_##name){{__VA_ARGS__}})
{functions}
#endif
"""
