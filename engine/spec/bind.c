#include "engine/spec/bind.h"

#include <string.h>

#include "base/checked.h"
#include "base/nearest.h"

static tstop_status show_usage(const tstop_binding *b, tstop_error *err) {
    tstop_error_append(err, ". It is called as %s(", b->name);
    for (size_t i = 0, shown = 0; i < b->count; i++) {
        const tstop_parameter *parameter = &b->parameters[i];
        if (parameter->is_implied) continue;
        tstop_error_append(err, "%s%s%s", shown++ ? ", " : "", parameter->name,
                           parameter->is_optional ? "=..." : "");
    }
    tstop_error_append(err, ")");
    return tstop_error_status(err);
}

static tstop_status bind_positions(tstop_binding *b, const tstop_written *written, size_t count,
                                   tstop_error *err) {
    for (size_t i = 0; i < tstop_size_min(count, b->count); i++) {
        b->given[i] = written[i];
        b->is_bound[i] = true;
    }
    if (count <= b->count) return TSTOP_OK;
    size_t last = b->count - 1;
    if (b->count == 0 || b->parameters[last].kind != TSTOP_TAKES_INTEGERS ||
        count - last > TSTOP_COUNT(b->spread)) {
        *b->error_offset = written[b->count].offset;
        tstop_error_set(err, TSTOP_INVALID, "%s has too many arguments", b->name);
        return show_usage(b, err);
    }
    for (size_t i = last; i < count; i++) b->spread[i - last] = written[i].value;
    b->given[last].value =
        (tstop_operand){.kind = TSTOP_OPERAND_LIST, .items = b->spread, .count = count - last};
    return TSTOP_OK;
}

static tstop_status bind_keyword(tstop_binding *b, const tstop_written *written, tstop_error *err) {
    const tstop_parameter *parameters = b->parameters;
    tstop_nearest nearest = {.typed = written->keyword};
    size_t i = 0;
    for (; i < b->count && strcmp(parameters[i].name, written->keyword) != 0; i++)
        tstop_nearest_offer(&nearest, parameters[i].name);
    if (i < b->count && !b->is_bound[i]) {
        b->given[i] = *written;
        b->is_bound[i] = true;
        return TSTOP_OK;
    }
    *b->error_offset = written->offset;
    if (i < b->count)
        return tstop_fail(err, TSTOP_INVALID, "%s is given \"%s\" twice", b->name, written->keyword);
    tstop_error_set(err, TSTOP_NOT_FOUND, "%s has no argument \"%s\"", b->name, written->keyword);
    return nearest.best ? tstop_nearest_suggest(&nearest, err) : show_usage(b, err);
}

tstop_status tstop_bind(tstop_binding *b, const tstop_written *written, size_t count, tstop_error *err) {
    size_t positions = 0;
    while (positions < count && !written[positions].keyword) positions++;
    TSTOP_TRY(bind_positions(b, written, positions, err));
    for (size_t i = positions; i < count; i++) TSTOP_TRY(bind_keyword(b, &written[i], err));
    for (size_t i = 0; i < b->count; i++) {
        if (b->is_bound[i] || b->parameters[i].is_optional) continue;
        tstop_error_set(err, TSTOP_INVALID, "%s needs \"%s\"", b->name, b->parameters[i].name);
        return show_usage(b, err);
    }
    return TSTOP_OK;
}
