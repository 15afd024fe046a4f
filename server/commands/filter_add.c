#include "debug/trace/expression.h"
#include "debug/trace/filter.h"
#include "server/console/instruments.h"

tstop_status tstop_cmd_filter_add(tstop_console *console, const tstop_filter_add_args *args,
                                  tstop_error *err) {
    TSTOP_TRY(tstop_filter_check_name(args->name, err));
    Tstop__Expression expression;
    const tstop_expr *tree;
    TSTOP_TRY(tstop_console_parse_for_job(console, args->expression, &expression, err));
    TSTOP_TRY(tstop_expression_from_wire(&expression, &console->arena, &tree, err));
    TSTOP_TRY(tstop_filter_check(tree, args->expression, err));
    Tstop__Instrument filter = TSTOP__INSTRUMENT__INIT;
    filter.name = (char *)args->name;
    filter.expression = &expression;
    return tstop_console_add_instrument(console, &filter, err);
}
