/* Keeps a set of dump files under a number of bytes, by removing the oldest. Incidents go last, and a job's
 * latest incident never makes way for its ordinary stops. Any thread may call these, and they may wait for
 * the disk. */
#ifndef DEBUG_DUMP_QUOTA_H
#define DEBUG_DUMP_QUOTA_H

#include <stdbool.h>

#include "debug/dump/shelf.h"

typedef struct tstop_quota tstop_quota;
/* One file's part of the quota. */
typedef struct tstop_quota_share tstop_quota_share;

TSTOP_MUST_USE tstop_status tstop_quota_new(uint64_t limit, tstop_quota **out, tstop_error *err);
/* Leaves the files. Accepts NULL. */
void tstop_quota_free(tstop_quota *quota);

/* Counts files that are there already. Call tstop_quota_enforce after the last of them, before any new file.
 */
TSTOP_MUST_USE tstop_status tstop_quota_adopt(tstop_quota *quota, const tstop_series *shelf,
                                              tstop_error *err);
/* Orders the adopted files by their times, and brings them within the limit, which may have been lowered. */
void tstop_quota_enforce(tstop_quota *quota);
/* Removes that file, unless it is being written. */
void tstop_quota_remove(tstop_quota *quota, const char *path);

/* Starts the share of a new file, named by tstop_shelf_path, which is safe from removal until it is closed.
 * NULL if memory runs out. */
tstop_quota_share *tstop_quota_open(tstop_quota *quota, const char *path, bool is_incident);
/* Makes room for the file to grow. If that cannot be done, it removes nothing and returns false. */
TSTOP_MUST_USE bool tstop_quota_claim(tstop_quota *quota, tstop_quota_share *share, uint64_t bytes);
/* `bytes` is what the file came to, or 0 if there is none. */
void tstop_quota_close(tstop_quota *quota, tstop_quota_share *share, uint64_t bytes);

#endif
