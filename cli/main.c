#include <stdio.h>
#include <string.h>

#include <trainstop/version.h>

#include "base/checked.h"
#include "base/log.h"
#include "base/nearest.h"
#include "cli.h"
#include "engine/blas.h"

static const cli_subcommand *const subcommands[] = {
#define CLI_SUBCOMMAND(name) &cli_##name,
#include "subcommands.def"
#undef CLI_SUBCOMMAND
};

static void print_overview(void) {
    cli_print("Usage: trainstop COMMAND [ARGUMENTS]\n\nA remote debugger and control server for training "
              "jobs.\n\n");
    for (size_t i = 0; i < TSTOP_COUNT(subcommands); i++)
        cli_print("  %-10s%s\n", subcommands[i]->name, subcommands[i]->summary);
    cli_print("\n`trainstop COMMAND --help` describes one. `trainstop --version` prints the release.\n"
              "Exit status: 0 done, 1 error, 2 wrong usage, 3 stopped by an incident.\n");
}

/* Logs why, if there is none. */
static const cli_subcommand *find_subcommand(const char *name) {
    tstop_nearest nearest = {.typed = name};
    for (size_t i = 0; i < TSTOP_COUNT(subcommands); i++) {
        if (strcmp(subcommands[i]->name, name) == 0) return subcommands[i];
        tstop_nearest_offer(&nearest, subcommands[i]->name);
    }
    tstop_error err;
    tstop_error_set(&err, TSTOP_INVALID, "there is no command \"%s\"", name);
    (void)tstop_nearest_suggest(&nearest, &err);
    tstop_inform("%s\n`trainstop --help` lists the commands.", err.message);
    return NULL;
}

static int run_subcommand(const cli_subcommand *subcommand, int argc, char **argv) {
    tstop_arena arena = {0};
    tstop_error err;
    void *options;
    int exit_status = CLI_DONE;
    if (cli_parse(subcommand, argc, argv, &arena, &options, &err) != TSTOP_OK) {
        tstop_inform("%s\n`trainstop %s --help` shows the usage.", err.message, subcommand->name);
        exit_status = CLI_USAGE;
    } else if (options) {
        exit_status = subcommand->run(options);
    } else {
        cli_print_help(subcommand);
    }
    tstop_arena_release(&arena);
    return exit_status;
}

static int dispatch(int argc, char **argv) {
    const char *word = argc > 1 ? argv[1] : "help";
    if (strcmp(word, "--version") == 0) {
        cli_print("trainstop %s\n", tstop_version());
        return CLI_DONE;
    }
    bool wants_help = strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
    if (wants_help && argc <= 2) {
        print_overview();
        return argc == 2 ? CLI_DONE : CLI_USAGE;
    }
    const cli_subcommand *subcommand = find_subcommand(wants_help ? argv[2] : word);
    if (!subcommand) return CLI_USAGE;
    if (!wants_help) return run_subcommand(subcommand, argc - 1, argv + 1);
    cli_print_help(subcommand);
    return CLI_DONE;
}

int main(int argc, char **argv) {
    tstop_blas_end_threads();
    int exit_status = dispatch(argc, argv);
    if (!ferror(stdout)) return exit_status;
    tstop_inform("cannot write to standard output");
    return exit_status == CLI_DONE ? CLI_ERROR : exit_status;
}
