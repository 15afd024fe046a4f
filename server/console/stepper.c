#include "server/console/stepper.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "server/console/control.h"
#include "server/console/report.h"
#include "server/console/tensors.h"
#include "server/rpc/json.h"

enum { NODES_BEFORE = 3, NODES_AFTER = 3, NAMES_SHOWN = 8 };

/* The places of a node's status, as `letters` spells them. */
enum { FEED, NO_VALUE, COMPUTED, JUST_COMPUTED, INJECTED, UPDATED, PLACES };
static const char letters[PLACES + 1] = "PUHIOD";

static const Tstop__Node *node_at(const tstop_console *console, size_t position) {
    return console->view->graph->message->nodes[position];
}

/* Where a node of the graph comes in the order of execution, or the number of nodes. */
static size_t place_in_order(const Tstop__Stepper *stepper, size_t node) {
    size_t place = 0;
    while (place < stepper->n_nodes && stepper->nodes[place] != node) place++;
    return place;
}

/* Where the arrow is. */
static size_t place_of_next(const Tstop__Stepper *stepper) {
    bool has_next = stepper->position < stepper->n_steps;
    return has_next ? place_in_order(stepper, stepper->steps[stepper->position]) : stepper->n_nodes;
}

tstop_status tstop_stepper_find(const tstop_console *console, const char *name, tstop_stepper_target *out,
                                tstop_error *err) {
    const tstop_view *view = console->view;
    *out = (tstop_stepper_target){0};
    TSTOP_TRY(tstop_graph_index_find(view->graph, name, &out->node, err));
    const Tstop__Node *node = node_at(console, out->node);
    if (strcmp(name, node->name) != 0) out->output = strtoul(name + strlen(node->name) + 1, NULL, 10);
    if (place_in_order(view->stop->stepper, out->node) < view->stop->stepper->n_nodes) return TSTOP_OK;
    return tstop_fail(err, TSTOP_NOT_FOUND,
                      "%s is in the graph, but run #%" PRId64
                      " does not need it. lsn lists the nodes that it does",
                      node->name, view->stop->run->number);
}

tstop_status tstop_stepper_send_to(tstop_console *console, int64_t position, tstop_error *err) {
    Tstop__Resume resume = TSTOP__RESUME__INIT;
    resume.mode = TSTOP__RESUME__MODE__STEP;
    resume.position = position;
    return tstop_console_send_resume(console, &resume, err);
}

/* A bit for each place, for each node of the graph. NULL if memory runs out. */
static uint8_t *find_statuses(tstop_console *console) {
    const tstop_view *view = console->view;
    const Tstop__Stepper *stepper = view->stop->stepper;
    uint8_t *statuses = tstop_arena_new(&console->arena, uint8_t, view->graph->message->n_nodes);
    if (!statuses) return NULL;
    for (size_t i = 0; i < stepper->n_nodes; i++) {
        const Tstop__Node *node = node_at(console, stepper->nodes[i]);
        if (node->role == TSTOP__ROLE__ROLE_FEED) statuses[stepper->nodes[i]] |= 1U << FEED;
        if (node->outputs == 0) statuses[stepper->nodes[i]] |= 1U << NO_VALUE;
    }
    for (size_t i = 0; i < stepper->position; i++) {
        const Tstop__Node *node = node_at(console, stepper->steps[i]);
        statuses[stepper->steps[i]] |= 1U << COMPUTED;
        size_t updated =
            node->role == TSTOP__ROLE__ROLE_UPDATE ? tstop_size_min(node->outputs, node->n_inputs) : 0;
        for (size_t k = 0; k < updated; k++) statuses[node->inputs[k]->node] |= 1U << UPDATED;
    }
    for (size_t i = 0; i < stepper->n_ran; i++) statuses[stepper->ran[i]] |= 1U << JUST_COMPUTED;
    for (size_t i = 0; i < view->tensor_count; i++)
        if (view->tensors[i].injected) statuses[view->tensors[i].node_position] |= 1U << INJECTED;
    return statuses;
}

/* "  -->(3 / 20)  [  H   ] NODE" */
static void write_node(tstop_console *console, size_t place, uint8_t status, bool is_next) {
    const Tstop__Stepper *stepper = console->view->stop->stepper;
    const Tstop__Node *node = node_at(console, stepper->nodes[place]);
    tstop_page *page = &console->page;
    size_t digits = 1;
    for (size_t rest = stepper->n_nodes; rest >= 10; rest /= 10) digits++;
    tstop_page_write(page, TSTOP_STYLE_HEADING, "%s", is_next ? "  -->" : "     ");
    tstop_page_write(page, TSTOP_STYLE_DIM, "(%zu / %zu)", place + 1, stepper->n_nodes);
    tstop_page_pad(page, strlen("  -->( / )  ") + 2 * digits);
    char shown[PLACES + 1] = "      ";
    for (unsigned i = 0; i < PLACES; i++)
        if (status & (1U << i)) shown[i] = letters[i];
    tstop_page_write(page, status & (1U << INJECTED) ? TSTOP_STYLE_WARNING : TSTOP_STYLE_PLAIN, "[%s] ",
                     shown);
    bool has_value = tstop_view_output(console->view, stepper->nodes[place], 0) != NULL;
    tstop_page_link(page, TSTOP_STYLE_NAME, node->name, has_value ? "pt" : "cont", node->name);
    tstop_page_end_line(page);
}

static json_t *describe_node(const Tstop__Node *node, size_t place, uint8_t status, bool is_next) {
    char held[PLACES + 1] = "";
    for (unsigned i = 0, length = 0; i < PLACES; i++)
        if (status & (1U << i)) held[length++] = letters[i];
    return json_pack("{s:I, s:o, s:o, s:s, s:b}", "position", (json_int_t)place, "name",
                     tstop_json_text(node->name), "op", tstop_json_text(node->op), "status", held, "next",
                     is_next);
}

tstop_status tstop_stepper_list(tstop_console *console, size_t first, size_t end, json_t **out,
                                tstop_error *err) {
    const Tstop__Stepper *stepper = console->view->stop->stepper;
    const uint8_t *statuses = find_statuses(console);
    if (!statuses) return tstop_fail_no_memory(err);
    size_t next = place_of_next(stepper);
    if (out) *out = json_array();
    for (size_t place = first; place < tstop_size_min(end, stepper->n_nodes); place++) {
        uint32_t node = stepper->nodes[place];
        write_node(console, place, statuses[node], place == next);
        if (out)
            tstop_json_push(out, describe_node(node_at(console, node), place, statuses[node], place == next));
    }
    return TSTOP_OK;
}

static void write_progress(tstop_console *console) {
    const Tstop__Stepper *stepper = console->view->stop->stepper;
    tstop_page *page = &console->page;
    tstop_page_write(page, TSTOP_STYLE_PLAIN, "Computed %" PRIu32 " of %zu nodes. ", stepper->position,
                     stepper->n_steps);
    bool has_next = stepper->position < stepper->n_steps;
    const char *command = has_next ? "step" : "exit";
    tstop_page_link(page, TSTOP_STYLE_NAME, command, command, NULL);
    if (has_next)
        tstop_page_line(page, TSTOP_STYLE_PLAIN, " computes %s.", stepper->next);
    else
        tstop_page_line(page, TSTOP_STYLE_PLAIN, " leaves the stepper, and holds the run before its commit.");
}

static void write_injection(tstop_console *console, const tstop_view_tensor *tensor) {
    const Tstop__Stepper *stepper = console->view->stop->stepper;
    tstop_page *page = &console->page;
    tstop_page_write(page, TSTOP_STYLE_WARNING, "Injected %s. ", tensor->name);
    if (stepper->n_ran == 0)
        tstop_page_write(page, TSTOP_STYLE_PLAIN, "Nothing had to be computed again");
    else
        tstop_page_write(page, TSTOP_STYLE_PLAIN, "Computed again: ");
    for (size_t i = 0; i < tstop_size_min(stepper->n_ran, NAMES_SHOWN); i++) {
        const char *name = node_at(console, stepper->ran[i])->name;
        if (i > 0) tstop_page_write(page, TSTOP_STYLE_PLAIN, ", ");
        tstop_page_link(page, TSTOP_STYLE_NAME, name, "pt", name);
    }
    if (stepper->n_ran > NAMES_SHOWN) {
        tstop_page_write(page, TSTOP_STYLE_PLAIN, ", and %zu more, which have an I in ",
                         stepper->n_ran - NAMES_SHOWN);
        tstop_page_link(page, TSTOP_STYLE_NAME, "lsn", "lsn", NULL);
    }
    tstop_page_line(page, TSTOP_STYLE_PLAIN, ".");
}

/* Returns the TensorValues, or NULL. The move has been made, so it is no failure if the job has moved on. */
static json_t *show_value(tstop_console *console, const tstop_view_tensor *tensor) {
    tstop_selection selection;
    tstop_error err;
    tstop_page_end_line(&console->page);
    if (tstop_select(console->view, tensor->name, &selection, &err) != TSTOP_OK ||
        tstop_show_values(console, "pt", &selection, false, false, &err) != TSTOP_OK)
        tstop_page_line(&console->page, TSTOP_STYLE_DIM, "%s", err.message);
    json_t *value = console->data;
    console->data = NULL;
    return value;
}

static tstop_status complete(tstop_console *console, const tstop_view_tensor *shown, bool has_moved,
                             tstop_error *err) {
    const Tstop__Stepper *stepper = console->view->stop->stepper;
    tstop_listing listing;
    TSTOP_TRY(tstop_listing_make(console->view, &(tstop_tensor_query){0}, &console->arena, &listing, err));
    json_t *value = shown ? show_value(console, shown) : NULL, *ran = json_array();
    for (size_t i = 0; has_moved && i < stepper->n_ran; i++)
        tstop_json_push(&ran, tstop_json_text(node_at(console, stepper->ran[i])->name));
    const char *problem = has_moved && *stepper->problem ? stepper->problem : NULL;
    if (problem) {
        tstop_page_end_line(&console->page);
        tstop_page_line(&console->page, TSTOP_STYLE_ERROR, "The stepper could go no further: %s", problem);
    }
    console->data =
        json_pack("{s:o, s:o, s:o, s:o*, s:s*}", "session", tstop_session_json(console->session), "tensors",
                  tstop_describe_listing(&listing), "ran", ran, "value", value, "problem", problem);
    return TSTOP_OK;
}

tstop_status tstop_stepper_report_value(tstop_console *console, const tstop_view_tensor *tensor,
                                        tstop_error *err) {
    tstop_report_header(console);
    write_progress(console);
    if (tensor)
        tstop_page_line(&console->page, TSTOP_STYLE_DIM, "%s has its value already, so nothing has moved.",
                        tensor->name);
    return complete(console, tensor, false, err);
}

tstop_status tstop_stepper_report(tstop_console *console, tstop_error *err) {
    const tstop_view *view = console->view;
    const Tstop__Stepper *stepper = view->stop->stepper;
    const Tstop__Input *injected = stepper->injected;
    const tstop_view_tensor *shown =
        injected ? tstop_view_output(view, injected->node, injected->output) : NULL;
    tstop_report_header(console);
    if (shown) write_injection(console, shown);
    if (!shown && stepper->position > 0)
        shown = tstop_view_output(view, stepper->steps[stepper->position - 1], 0);
    if (stepper->withdrawn)
        tstop_page_line(&console->page, TSTOP_STYLE_WARNING, "Withdrew %" PRIu32 " injected value%s.",
                        stepper->withdrawn, stepper->withdrawn == 1 ? "" : "s");
    write_progress(console);
    tstop_page_end_line(&console->page);
    size_t next = place_of_next(stepper);
    TSTOP_TRY(tstop_stepper_list(console, next - tstop_size_min(next, NODES_BEFORE), next + 1 + NODES_AFTER,
                                 NULL, err));
    return complete(console, shown, true, err);
}
