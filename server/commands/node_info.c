#include <inttypes.h>

#include "debug/inspect/source.h"
#include "server/console/tensors.h"
#include "server/rpc/json.h"

/* One kind of edge, while it is written. */
typedef struct {
    tstop_page *page;
    const char *heading;
    bool has_started;
    json_t *names;
} edge_list;

static void start_section(tstop_page *page, const char *heading) {
    tstop_page_end_line(page);
    tstop_page_line(page, TSTOP_STYLE_HEADING, "%s:", heading);
}

/* `name` is the node's, or one of its tensors'. */
static void add_edge(edge_list *edges, const Tstop__Node *node, const char *name) {
    if (!edges->has_started) start_section(edges->page, edges->heading);
    edges->has_started = true;
    tstop_page_write(edges->page, TSTOP_STYLE_DIM, "  [%s] ", node->op);
    tstop_page_link(edges->page, TSTOP_STYLE_NAME, name ? name : "", "ni", node->name);
    tstop_page_end_line(edges->page);
    tstop_json_push(&edges->names, name ? tstop_json_text(name) : NULL);
}

static json_t *show_inputs(tstop_console *console, const Tstop__Node *node) {
    edge_list edges = {.page = &console->page, .heading = "Inputs", .names = json_array()};
    for (size_t i = 0; i < node->n_inputs; i++) {
        const Tstop__Node *source = console->view->graph->message->nodes[node->inputs[i]->node];
        add_edge(&edges, source,
                 tstop_arena_format(&console->arena, "%s:%" PRIu32, source->name, node->inputs[i]->output));
    }
    return edges.names;
}

static json_t *show_control_inputs(tstop_console *console, const Tstop__Node *node) {
    edge_list edges = {.page = &console->page, .heading = "Control inputs", .names = json_array()};
    for (size_t i = 0; i < node->n_controls; i++) {
        const Tstop__Node *source = console->view->graph->message->nodes[node->controls[i]];
        add_edge(&edges, source, source->name);
    }
    return edges.names;
}

static json_t *show_recipients(tstop_console *console, size_t position, bool is_control) {
    edge_list edges = {.page = &console->page,
                       .heading = is_control ? "Control recipients" : "Recipients",
                       .names = json_array()};
    size_t count = 0;
    const tstop_recipient *recipients = tstop_graph_index_recipients(console->view->graph, position, &count);
    const Tstop__Node *previous = NULL; /* a node that takes two inputs from this one is listed once */
    for (size_t i = 0; i < count; i++) {
        const Tstop__Node *recipient = console->view->graph->message->nodes[recipients[i].node];
        if (recipients[i].is_control != is_control || recipient == previous) continue;
        add_edge(&edges, recipient, recipient->name);
        previous = recipient;
    }
    return edges.names;
}

static json_t *describe_attributes(const Tstop__Node *node) {
    json_t *attributes = json_object();
    for (size_t i = 0; i < node->n_attributes; i++) {
        if (json_object_set_new(attributes, node->attributes[i]->key,
                                tstop_json_text(node->attributes[i]->value)) == 0)
            continue;
        json_decref(attributes);
        return NULL;
    }
    return attributes;
}

static void write_heading(tstop_console *console, const Tstop__Node *node, const tstop_listing *tensors) {
    tstop_page *page = &console->page;
    tstop_page_write(page, TSTOP_STYLE_PLAIN, "Node ");
    if (tensors->count > 0)
        tstop_page_link(page, TSTOP_STYLE_NAME, node->name, "pt", tensors->tensors[0]->name);
    else
        tstop_page_write(page, TSTOP_STYLE_NAME, "%s", node->name);
    tstop_page_end_line(page);
    tstop_page_line(page, TSTOP_STYLE_PLAIN, "  Op: %s", node->op);
    if (node->device[0]) tstop_page_line(page, TSTOP_STYLE_PLAIN, "  Device: %s", node->device);
    if (tstop_names_get(&console->view->graph->by_name, node->forward, NULL)) {
        tstop_page_write(page, TSTOP_STYLE_PLAIN, "  Gradient of: ");
        tstop_page_link(page, TSTOP_STYLE_NAME, node->forward, "ni", node->forward);
        tstop_page_end_line(page);
    }
}

static void write_extras(tstop_page *page, const tstop_node_info_args *args, const Tstop__Node *node,
                         const tstop_listing *tensors) {
    if (args->attributes) {
        start_section(page, "Attributes");
        if (node->n_attributes == 0) tstop_page_line(page, TSTOP_STYLE_DIM, "  none");
        for (size_t i = 0; i < node->n_attributes; i++)
            tstop_page_line(page, TSTOP_STYLE_PLAIN, "  %s: %s", node->attributes[i]->key,
                            node->attributes[i]->value);
    }
    if (args->dumps) {
        start_section(page, "Dumped tensors");
        if (tensors->count == 0) tstop_page_line(page, TSTOP_STYLE_DIM, "  none at this stop");
        tstop_listing_print(page, tensors, NULL);
    }
    if (args->traceback) {
        start_section(page, "Made at");
        tstop_page_pad(page, 2);
        if (node->file[0])
            tstop_source_print_place(page, node, false);
        else
            tstop_page_write(page, TSTOP_STYLE_DIM, "a place that the job did not record");
        tstop_page_end_line(page);
    }
}

tstop_status tstop_cmd_node_info(tstop_console *console, const tstop_node_info_args *args, tstop_error *err) {
    size_t position = 0;
    tstop_listing tensors;
    TSTOP_TRY(tstop_graph_index_find(console->view->graph, args->node, &position, err));
    const Tstop__Node *node = console->view->graph->message->nodes[position];
    TSTOP_TRY(tstop_listing_make(console->view, &(tstop_tensor_query){.node = node}, &console->arena,
                                 &tensors, err));

    write_heading(console, node, &tensors);
    json_t *inputs = show_inputs(console, node);
    json_t *control_inputs = show_control_inputs(console, node);
    json_t *recipients = show_recipients(console, position, false);
    json_t *control_recipients = show_recipients(console, position, true);
    write_extras(&console->page, args, node, &tensors);

    console->data = json_pack(
        "{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "name", tstop_json_text(node->name), "op",
        tstop_json_text(node->op), "device", tstop_json_text(node->device), "file",
        tstop_json_text(node->file[0] ? node->file : NULL), "line",
        node->file[0] ? json_integer(node->line) : json_null(), "inputs", inputs, "control_inputs",
        control_inputs, "recipients", recipients, "control_recipients", control_recipients, "attributes",
        describe_attributes(node), "tensors", tstop_describe_listing(&tensors));
    return TSTOP_OK;
}
