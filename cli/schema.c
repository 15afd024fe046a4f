#include "schema.h"

#include "cli.h"

const char *cli_spec_schema(void) {
    static const unsigned char bytes[] = {
#include "spec_schema.inc"
        0};
    return (const char *)bytes;
}

static int run(const void *options) {
    (void)options;
    cli_print("%s", cli_spec_schema());
    return CLI_DONE;
}

const cli_subcommand cli_schema = {
    .name = "schema",
    .summary = "Print the JSON Schema of specs, which gives editors completion.",
    .details = "Save it beside a spec, and name it there: \"$schema\": \"spec.schema.json\"",
    .run = run,
};
