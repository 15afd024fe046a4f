#include "base/checked.h"
#include "base/log.h"
#include "serving.h"

typedef struct {
    const char *data_dir;
} link_flags;

static const cli_option options[] = {CLI_DATA_DIR_OPTION(offsetof(link_flags, data_dir))};

static tstop_status print_link(const link_flags *flags, tstop_arena *arena, tstop_error *err) {
    const char *folder;
    TSTOP_TRY(tstop_folder_choose(flags->data_dir, arena, &folder, err));
    if (!tstop_folder_is_served(folder))
        return tstop_fail(
            err, TSTOP_UNAVAILABLE,
            "no server is running on %s. Start one with `trainstop serve`, or give its --data-dir", folder);
    tstop_identity identity;
    TSTOP_TRY(tstop_identity_read(folder, &identity, err));
    if (!tstop_identity_is_here(&identity))
        tstop_inform("the server runs on another machine, %s", identity.host);
    cli_print_link(&identity, NULL);
    return TSTOP_OK;
}

static int run(const void *flags) {
    tstop_arena arena = {0};
    tstop_error err;
    tstop_status status = print_link(flags, &arena, &err);
    tstop_arena_release(&arena);
    return status == TSTOP_OK ? CLI_DONE : cli_fail(&err);
}

const cli_subcommand cli_link = {
    .name = "link",
    .summary = "Print the link of the running server again.",
    .options = options,
    .option_count = TSTOP_COUNT(options),
    .options_size = sizeof(link_flags),
    .run = run,
};
