/* Files of one format, read as one run of numbered records. */
#ifndef ENGINE_INPUT_FILE_SET_H
#define ENGINE_INPUT_FILE_SET_H

#include "engine/input/source.h"

/* It lives in an arena, and does not change while it is read. */
typedef struct tstop_file_set {
    const tstop_data_format *format;
    tstop_strings files;          /* for values in memory, one NULL */
    tstop_source_request request; /* without its path */
    tstop_stored_feature *stored; /* of the first file */
    size_t stored_count;
    int64_t *starts; /* of a counted format: the number of each file's first record, and then the total */
    tstop_strings *record_paths; /* of a counted format: for each file, empty unless it is a folder */
    bool is_compressed;
    uint64_t folder_hash;
} tstop_file_set;

TSTOP_MUST_USE tstop_status tstop_file_set_open(tstop_file_set *set, const char *format,
                                                tstop_strings patterns, const tstop_source_request *request,
                                                tstop_arena *arena, tstop_error *err);
/* It borrows `values` for as long as it is read. */
TSTOP_MUST_USE tstop_status tstop_file_set_of_memory(tstop_file_set *set, const tstop_tensor *values,
                                                     tstop_arena *arena, tstop_error *err);
/* Before any reading, and once the request has what is wanted, on which the count may depend. */
TSTOP_MUST_USE tstop_status tstop_file_set_take_count(tstop_file_set *set, tstop_arena *arena,
                                                      tstop_error *err);
/* It is -1 unless the format is counted. */
int64_t tstop_file_set_count(const tstop_file_set *set);
/* Folds the content into `*hash`, and adds the files' sizes to `*bytes`. Names and dates do not count, so
 * data may be moved. Of large data it reads only both ends of each file. */
TSTOP_MUST_USE tstop_status tstop_file_set_identify(const tstop_file_set *set, uint64_t *hash,
                                                    uint64_t *bytes, tstop_error *err);
/* Puts "FILE: record N at byte B: " before the message. Returns the error's status. */
tstop_status tstop_file_set_locate(const tstop_file_set *set, const tstop_origin *origin, tstop_error *err);

/* With `set` alone it stands at the start. It must not move in memory while a file is open. */
typedef struct {
    const tstop_file_set *set;
    tstop_origin next;
    bool must_seek, has_met_compression;
    void *handle; /* the format's, of `open_file` */
    size_t open_file;
    tstop_source_request request;
} tstop_file_reader;

/* After a failure, seek before reading again. */
TSTOP_MUST_USE tstop_status tstop_file_reader_next(tstop_file_reader *reader, tstop_raw_record *out,
                                                   tstop_error *err);
/* To an origin that was read before, or to a zeroed one. A counted format needs only its number. The work
 * waits for the next read. */
void tstop_file_reader_seek(tstop_file_reader *reader, const tstop_origin *origin);
void tstop_file_reader_close(tstop_file_reader *reader);

/* A copy in the arena. Returns false when memory runs out. */
TSTOP_MUST_USE bool tstop_strings_keep(tstop_strings *strings, tstop_arena *arena);

extern const tstop_data_format tstop_format_memory;

#endif
