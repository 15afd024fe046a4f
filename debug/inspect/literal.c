#include "debug/inspect/literal.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "debug/inspect/element.h"
#include "engine/eval/library/library.h"

enum { WRAP_COLUMN = 100 };

/* With the fewest digits that read back as the same number of `dtype`. */
static void write_real(tstop_page *page, double real, tstop_dtype dtype) {
    if (!isfinite(real)) {
        tstop_page_write(page, TSTOP_STYLE_NONFINITE, "%s", isnan(real) ? "nan" : real > 0 ? "inf" : "-inf");
        return;
    }
    char text[32];
    int decimals = -1;
    do (void)snprintf(text, sizeof text, "%.*e", ++decimals, real);
    while (decimals < DBL_DECIMAL_DIG && tstop_eval_rounded(strtod(text, NULL), dtype) != real);
    int exponent = (int)strtol(strchr(text, 'e') + 1, NULL, 10);
    if (exponent < -4 || exponent > DBL_DIG)
        tstop_page_write(page, TSTOP_STYLE_NUMBER, "%s", text);
    else
        tstop_page_write(page, TSTOP_STYLE_NUMBER, "%.*f", decimals > exponent ? decimals - exponent : 1,
                         strtod(text, NULL));
}

static void write_scalar(tstop_page *page, const tstop_tensor *scalar) {
    if (tstop_dtype_is_float(scalar->type.dtype)) {
        write_real(page, tstop_tensor_get(scalar, 0), scalar->type.dtype);
        return;
    }
    tstop_element_format format = tstop_element_format_choose(scalar);
    tstop_page_write(page, TSTOP_STYLE_NUMBER, "%s", tstop_element_write(&format, 0).text);
}

static void write_value(tstop_page *page, const tstop_eval_value *value);

static void write_items(tstop_page *page, const tstop_eval_value *sequence) {
    bool is_tuple = sequence->kind == TSTOP_EVAL_TUPLE;
    tstop_page_write(page, TSTOP_STYLE_PLAIN, "%s", is_tuple ? "(" : "[");
    for (size_t i = 0; i < sequence->count; i++) {
        if (i > 0) tstop_page_write(page, TSTOP_STYLE_PLAIN, ",");
        if (page->column > WRAP_COLUMN) tstop_page_end_line(page);
        if (i > 0) tstop_page_write(page, TSTOP_STYLE_PLAIN, " ");
        write_value(page, &sequence->items[i]);
    }
    tstop_page_write(page, TSTOP_STYLE_PLAIN, "%s", !is_tuple ? "]" : sequence->count == 1 ? ",)" : ")");
}

static void write_value(tstop_page *page, const tstop_eval_value *value) {
    switch (value->kind) {
    case TSTOP_EVAL_BOOL:
        tstop_page_write(page, TSTOP_STYLE_NUMBER, "%s", value->integer ? "True" : "False");
        break;
    case TSTOP_EVAL_INTEGER: tstop_page_write(page, TSTOP_STYLE_NUMBER, "%" PRId64, value->integer); break;
    case TSTOP_EVAL_FLOAT: write_real(page, value->real, TSTOP_F64); break;
    case TSTOP_EVAL_ARRAY: write_scalar(page, &value->array); break;
    case TSTOP_EVAL_STRING: tstop_page_write(page, TSTOP_STYLE_PLAIN, "'%s'", value->text); break;
    case TSTOP_EVAL_DTYPE:
        tstop_page_write(page, TSTOP_STYLE_PLAIN, "dtype('%s')", tstop_dtype_name(value->dtype));
        break;
    case TSTOP_EVAL_TUPLE:
    case TSTOP_EVAL_LIST: write_items(page, value); break;
    case TSTOP_EVAL_ELLIPSIS: tstop_page_write(page, TSTOP_STYLE_PLAIN, "Ellipsis"); break;
    default: tstop_page_write(page, TSTOP_STYLE_PLAIN, "None");
    }
}

void tstop_print_literal(tstop_page *page, const tstop_eval_value *value) {
    write_value(page, value);
    tstop_page_end_line(page);
}
