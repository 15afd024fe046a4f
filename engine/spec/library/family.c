#include "engine/spec/library/family.h"

tstop_library tstop_spec_functions = {
#define TSTOP_FAMILY(family) tstop_spec_##family,
#include "engine/spec/library/families.def"
#undef TSTOP_FAMILY
    NULL};

tstop_shape tstop_argument_shape(const tstop_argument *argument) {
    tstop_shape shape = {.rank = (int)argument->integers.count};
    for (int i = 0; i < shape.rank; i++) shape.dims[i] = argument->integers.items[i];
    return shape;
}

tstop_dtype tstop_argument_dtype(const tstop_call_site *site, const tstop_argument *argument) {
    return argument->is_given ? (tstop_dtype)argument->integer : tstop_graph_float_type(site->g);
}

int64_t tstop_argument_axis(const tstop_argument *argument) {
    return argument->is_given ? argument->integer : -1;
}

tstop_value tstop_site_cast(const tstop_call_site *site, tstop_value x, tstop_dtype dtype) {
    return tstop_value_type(x)->dtype == dtype ? x : tstop_cast_at(site->g, site->source, x, dtype);
}

tstop_value tstop_build_unary(const tstop_call_site *site, const tstop_argument *arguments) {
    return site->function->unary(site->g, site->source, arguments[0].tensor);
}

tstop_value tstop_build_binary(const tstop_call_site *site, const tstop_argument *arguments) {
    return site->function->binary(site->g, site->source, arguments[0].tensor, arguments[1].tensor);
}
