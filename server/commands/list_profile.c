#include <stdio.h>
#include <string.h>

#include "debug/inspect/intervals.h"
#include "debug/inspect/profile.h"
#include "debug/inspect/source.h"
#include "debug/inspect/table.h"
#include "protocol/words.h"
#include "server/console/command.h"
#include "server/rpc/json.h"

static const struct {
    const char *name;
    tstop_profile_key key;
} sort_keys[TSTOP_PROFILE_KEY_COUNT] = {
    [TSTOP_LIST_PROFILE_SORT_BY_START_TIME] = {"start_time", TSTOP_PROFILE_START_TIME},
    [TSTOP_LIST_PROFILE_SORT_BY_NODE] = {"node", TSTOP_PROFILE_NODE},
    [TSTOP_LIST_PROFILE_SORT_BY_OP_TYPE] = {"op_type", TSTOP_PROFILE_OP_TYPE},
    [TSTOP_LIST_PROFILE_SORT_BY_OP_TIME] = {"op_time", TSTOP_PROFILE_OP_TIME},
    [TSTOP_LIST_PROFILE_SORT_BY_EXEC_TIME] = {"exec_time", TSTOP_PROFILE_EXEC_TIME},
    [TSTOP_LIST_PROFILE_SORT_BY_LINE] = {"line", TSTOP_PROFILE_LINE},
};

/* One device's entries. Their table has a last row for the total. */
typedef struct {
    const tstop_profile_entry *entries;
    size_t count;
    tstop_profile_entry total;
    const tstop_time_unit *unit;
} device_rows;

static void print_cell(tstop_page *page, const void *state, size_t row, int column) {
    const device_rows *rows = state;
    const tstop_profile_entry *entry = row < rows->count ? &rows->entries[row] : &rows->total;
    const Tstop__Node *node = entry->node;
    if (column == TSTOP_PROFILE_OP_TIME || column == TSTOP_PROFILE_EXEC_TIME) {
        double time = column == TSTOP_PROFILE_OP_TIME ? entry->op_time : entry->exec_time;
        tstop_page_write(page, TSTOP_STYLE_NUMBER, "%12.*f", rows->unit->decimals,
                         time / rows->unit->microseconds);
    } else if (!node) {
        if (column == TSTOP_PROFILE_NODE) tstop_page_write(page, TSTOP_STYLE_HEADING, "Device Total");
    } else if (column == TSTOP_PROFILE_START_TIME) {
        tstop_page_write(page, TSTOP_STYLE_DIM, "%12.*f", rows->unit->decimals,
                         entry->start_time / rows->unit->microseconds);
    } else if (column == TSTOP_PROFILE_NODE) {
        tstop_page_link(page, TSTOP_STYLE_NAME, node->name, "ni", node->name);
    } else if (column == TSTOP_PROFILE_OP_TYPE) {
        tstop_page_write(page, TSTOP_STYLE_PLAIN, "%s", node->op);
    } else if (node->file[0]) {
        tstop_source_print_place(page, node, true);
    }
}

/* Each head lists the same nodes in its own order: the slowest first, and else rising. The head of the
 * present order turns it round. */
static tstop_status link_heads(tstop_arena *arena, const tstop_list_profile_args *args, tstop_table *table,
                               tstop_error *err) {
    tstop_text flags = {0};
    tstop_words_add_flag(&flags, "-d", args->device_name_filter);
    tstop_words_add_flag(&flags, "-n", args->node_name_filter);
    tstop_words_add_flag(&flags, "-t", args->op_type_filter);
    tstop_words_add_flag(&flags, "-f", args->file_path_filter);
    tstop_words_add_flag(&flags, "-e", args->execution_time);
    tstop_words_add_flag(&flags, "-o", args->op_time);
    if (args->min_lineno) tstop_text_format(&flags, " --min_lineno %lld", (long long)args->min_lineno);
    if (args->max_lineno) tstop_text_format(&flags, " --max_lineno %lld", (long long)args->max_lineno);
    if (args->time_unit) tstop_words_add_flag(&flags, "--time_unit", tstop_time_units[args->time_unit].name);
    tstop_status status = tstop_text_status(&flags, err);
    for (unsigned i = 0; i < TSTOP_PROFILE_KEY_COUNT; i++) {
        tstop_profile_key key = sort_keys[i].key;
        bool reverses = i == args->sort_by ? !args->reverse
                                           : key == TSTOP_PROFILE_OP_TIME || key == TSTOP_PROFILE_EXEC_TIME;
        table->head_commands[key] = tstop_arena_format(arena, "lp%s -s %s%s", tstop_text_string(&flags),
                                                       sort_keys[i].name, reverses ? " -r" : "");
        if (!table->head_commands[key]) status = tstop_fail_no_memory(err);
    }
    tstop_text_release(&flags);
    return status;
}

static tstop_status write_tables(tstop_console *console, const tstop_list_profile_args *args,
                                 const tstop_profile *profile, tstop_error *err) {
    static const char *const times[] = {"Start Time", "Op Time", "Exec Time"};
    const tstop_time_unit *unit = &tstop_time_units[args->time_unit];
    char time_heads[3][32];
    for (int i = 0; i < 3; i++)
        (void)snprintf(time_heads[i], sizeof time_heads[i], "%s (%s)", times[i], unit->name);
    const char *const heads[] = {"Node",        "Op Type",     time_heads[0],
                                 time_heads[1], time_heads[2], "Filename:Lineno"};
    device_rows rows = {0};
    tstop_table table = {
        .columns = TSTOP_PROFILE_KEY_COUNT, .heads = heads, .print_cell = print_cell, .state = &rows};
    TSTOP_TRY(link_heads(&console->arena, args, &table, err));
    for (size_t first = 0; first < profile->count; first += rows.count) {
        rows = (device_rows){.entries = &profile->entries[first], .unit = unit};
        const char *device = rows.entries->node->device;
        for (; first + rows.count < profile->count &&
               strcmp(rows.entries[rows.count].node->device, device) == 0;
             rows.count++) {
            rows.total.op_time += rows.entries[rows.count].op_time;
            rows.total.exec_time += rows.entries[rows.count].exec_time;
        }
        if (first > 0) tstop_page_end_line(&console->page);
        tstop_page_line(&console->page, TSTOP_STYLE_PLAIN, "%zu node(s) on device %s:", rows.count, device);
        tstop_page_end_line(&console->page);
        table.rows = rows.count + 1;
        tstop_table_print(&console->page, &table);
    }
    return TSTOP_OK;
}

static tstop_status keep_those_in_range(const tstop_list_profile_args *args, tstop_profile *profile,
                                        tstop_error *err) {
    tstop_intervals exec_times, op_times;
    TSTOP_TRY(tstop_intervals_parse_times(args->execution_time, &exec_times, err));
    TSTOP_TRY(tstop_intervals_parse_times(args->op_time, &op_times, err));
    size_t kept = 0;
    for (const tstop_profile_entry *entry = profile->entries; entry < profile->entries + profile->count;
         entry++) {
        int64_t line = entry->node->line;
        if (line >= args->min_lineno && (!args->max_lineno || line < args->max_lineno) &&
            tstop_intervals_hold(&exec_times, entry->exec_time) &&
            tstop_intervals_hold(&op_times, entry->op_time))
            profile->entries[kept++] = *entry;
    }
    profile->count = kept;
    return TSTOP_OK;
}

static json_t *describe(const tstop_profile_entry *entry) {
    const Tstop__Node *node = entry->node;
    return json_pack("{s:o, s:o, s:o, s:f, s:f, s:f, s:o, s:o}", "name", tstop_json_text(node->name), "op",
                     tstop_json_text(node->op), "device", tstop_json_text(node->device), "start_time_us",
                     entry->start_time, "op_time_us", entry->op_time, "exec_time_us", entry->exec_time,
                     "file", tstop_json_text(node->file[0] ? node->file : NULL), "line",
                     node->file[0] ? json_integer(node->line) : json_null());
}

tstop_status tstop_cmd_list_profile(tstop_console *console, const tstop_list_profile_args *args,
                                    tstop_error *err) {
    tstop_node_patterns patterns = {.name = args->node_name_filter,
                                    .op = args->op_type_filter,
                                    .device = args->device_name_filter,
                                    .file = args->file_path_filter};
    tstop_profile profile;
    TSTOP_TRY(tstop_profile_make(console->view, &patterns, &console->arena, &profile, err));
    TSTOP_TRY(keep_those_in_range(args, &profile, err));
    tstop_profile_sort(&profile, sort_keys[args->sort_by].key, args->reverse);
    TSTOP_TRY(write_tables(console, args, &profile, err));
    if (profile.count == 0)
        tstop_page_line(&console->page, TSTOP_STYLE_PLAIN,
                        "No node matches. A pattern must match from the start of a name.");
    json_t *nodes = json_array();
    for (size_t i = 0; i < profile.count; i++) tstop_json_push(&nodes, describe(&profile.entries[i]));
    console->data = json_pack("{s:o}", "nodes", nodes);
    return TSTOP_OK;
}
