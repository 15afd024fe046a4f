#include "engine/ops/scratch.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

enum { ALIGNMENT = 64 };

static _Thread_local struct {
    void *data;
    size_t size;
} block;

/* Its only use is to free a thread's block when the thread ends. */
static pthread_key_t owner;
static bool has_owner;

static void make_owner(void) {
    has_owner = pthread_key_create(&owner, free) == 0;
}

tstop_status tstop_kernel_scratch(size_t bytes, void **out, tstop_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (bytes > block.size) {
        void *larger;
        if (pthread_once(&once, make_owner) != 0 || !has_owner ||
            posix_memalign(&larger, ALIGNMENT, bytes) != 0)
            return tstop_fail_no_memory(err);
        if (pthread_setspecific(owner, larger) != 0) {
            free(larger);
            return tstop_fail_no_memory(err);
        }
        free(block.data);
        block.data = larger;
        block.size = bytes;
    }
    *out = block.data;
    return TSTOP_OK;
}
