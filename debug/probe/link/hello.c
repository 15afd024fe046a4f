#include "debug/probe/link/hello.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include <trainstop/version.h>

#include "base/checked.h"
#include "debug/probe/describe.h"

enum { MAX_JOB_ID = 128 };

static tstop_status make_job_id(tstop_arena *arena, char **job_id, tstop_error *err) {
    const char *given = getenv("TRAINSTOP_JOB_ID");
    if (given && strlen(given) > MAX_JOB_ID)
        return tstop_fail(err, TSTOP_LIMIT, "TRAINSTOP_JOB_ID is longer than %d bytes", MAX_JOB_ID);
    if (given && *given) {
        *job_id = tstop_describe_text(arena, given);
    } else {
        uint64_t bits[2];
        if (getentropy(bits, sizeof bits) != 0) return tstop_fail_errno(err, errno, "cannot draw a job id");
        *job_id = tstop_arena_format(arena, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
    }
    return *job_id ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status name_filters(tstop_rack *rack, tstop_arena *arena, Tstop__Hello *hello,
                                 tstop_error *err) {
    Tstop__Instruments filters;
    TSTOP_TRY(tstop_rack_describe(rack, arena, &filters, err));
    hello->filters = tstop_arena_new(arena, char *, filters.n_instruments);
    if (!hello->filters) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < filters.n_instruments; i++)
        hello->filters[hello->n_filters++] = filters.instruments[i]->name;
    return TSTOP_OK;
}

tstop_status tstop_hello_make(const char *name, tstop_rack *rack, tstop_arena *arena, Tstop__Hello *hello,
                              char **job_id, tstop_error *err) {
    static const char *const capabilities[] = {"pause",    "snapshots",   "watch",   "read",     "filter",
                                               "guard",    "instruments", "step",    "repair",   "rules",
                                               "policies", "scan",        "records", "evaluate", "replay"};
    char host[HOST_NAME_MAX + 1] = "";
    if (gethostname(host, HOST_NAME_MAX) != 0) host[0] = '\0';

    tstop__hello__init(hello);
    hello->protocol_version = TSTOP_WIRE_VERSION;
    hello->name = tstop_describe_text(arena, name ? name : program_invocation_short_name);
    hello->host = tstop_describe_text(arena, host);
    hello->pid = getpid();
    hello->ranks = 1;
    /* protobuf-c has no const, and only reads these. */
    hello->framework = (char *)"engine";
    hello->probe_version = (char *)tstop_version();
    hello->capabilities = (char **)capabilities;
    hello->n_capabilities = TSTOP_COUNT(capabilities);
    if (!hello->name || !hello->host) return tstop_fail_no_memory(err);
    TSTOP_TRY(name_filters(rack, arena, hello, err));
    return make_job_id(arena, job_id, err);
}
