#include "cli.h"

static int run(const void *options) {
    (void)options;
    return CLI_ERROR;
}

const cli_subcommand cli_train = {.name = "train", .summary = "Train the model of a spec.", .run = run};
