#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "debug/probe/probe.h"
#include "debug/trace/convert.h"
#include "debug/trace/scan/scan.h"

typedef struct {
    tstop_probe *probe;
    const tstop_run_capture *capture;
    double deadline;
    bool was_changed; /* in a way that ends the stop */
} held_job;

static tstop_status check_stop(const held_job *job, uint64_t id, tstop_error *err) {
    if (id == job->capture->stop.id) return TSTOP_OK;
    return tstop_fail(err, TSTOP_STATE, "the job is at stop %" PRIu64 ", not at stop %" PRIu64 ". Look again",
                      job->capture->stop.id, id);
}

static tstop_status check_slice(const held_job *job, const Tstop__Slice *message, tstop_slice *slice,
                                tstop_error *err) {
    const tstop_view *view = &job->capture->view;
    TSTOP_TRY(check_stop(job, message->stop_id, err));
    if (message->tensor >= view->tensor_count)
        return tstop_fail(err, TSTOP_RANGE, "there is no tensor %u: the stop has %zu", message->tensor,
                          view->tensor_count);
    return tstop_slice_from_wire(message, &view->tensors[message->tensor].type.shape, slice, err);
}

/* NULL after a failure. */
static const tstop_view_tensor *find_slice(const held_job *job, const Tstop__Slice *message,
                                           tstop_slice *slice, tstop_error *err) {
    if (message)
        return check_slice(job, message, slice, err) == TSTOP_OK
                   ? &job->capture->view.tensors[message->tensor]
                   : NULL;
    tstop_error_set(err, TSTOP_INVALID, "the request names no slice");
    return NULL;
}

/* Each of the next six answers the request, unless it fails. */

static tstop_status serve_read(const held_job *job, tstop_request request, tstop_error *err) {
    const Tstop__Read *read = request.message->read;
    tstop_slice slice;
    const tstop_view_tensor *tensor = find_slice(job, read->slice, &slice, err);
    if (!tensor) return tstop_error_status(err);
    size_t size = tstop_dtype_size(tensor->type.dtype);
    if (read->count > TSTOP_WIRE_MAX_CHUNK / size)
        return tstop_fail(err, TSTOP_LIMIT, "one read takes at most %zu elements of %s, not %" PRIu64,
                          TSTOP_WIRE_MAX_CHUNK / size, tensor->name, read->count);
    Tstop__Chunk chunk = TSTOP__CHUNK__INIT;
    chunk.data.len = read->count * size;
    chunk.data.data = malloc(chunk.data.len + 1);
    if (!chunk.data.data) return tstop_fail_no_memory(err);
    tstop_status status =
        tstop_view_read(&job->capture->view, tensor, &slice, read->first, read->count, chunk.data.data, err);
    if (status == TSTOP_OK)
        tstop_link_answer(job->probe->link, request, TSTOP_PROBE_MESSAGE(CHUNK, chunk, &chunk));
    free(chunk.data.data);
    return status;
}

static tstop_status serve_summary(const held_job *job, tstop_request request, tstop_error *err) {
    tstop_slice slice;
    tstop_summary summary;
    const tstop_view_tensor *tensor = find_slice(job, request.message->summarize->slice, &slice, err);
    if (!tensor) return tstop_error_status(err);
    TSTOP_TRY(tstop_view_summarize(&job->capture->view, tensor, &slice, &summary, err));
    Tstop__Summary message = tstop_summary_to_wire(&summary);
    tstop_link_answer(job->probe->link, request, TSTOP_PROBE_MESSAGE(SUMMARY, summary, &message));
    return TSTOP_OK;
}

static tstop_status serve_scan(const held_job *job, tstop_request request, tstop_error *err) {
    tstop_window window = {.of.view = &job->capture->view};
    window.of.tensor = find_slice(job, request.message->scan->slice, &window.slice, err);
    if (!window.of.tensor) return tstop_error_status(err);
    tstop_arena arena = {0};
    Tstop__Scanned scanned;
    tstop_status status = tstop_scan(&window, request.message->scan, &arena, &scanned, err);
    if (status == TSTOP_OK)
        tstop_link_answer(job->probe->link, request, TSTOP_PROBE_MESSAGE(SCANNED, scanned, &scanned));
    tstop_arena_release(&arena);
    return status;
}

static tstop_status serve_extend(held_job *job, tstop_request request, tstop_error *err) {
    TSTOP_TRY(check_stop(job, request.message->extend->stop_id, err));
    job->deadline = tstop_clock_now() + job->probe->options.pause_timeout;
    tstop_link_extend(job->probe->link, job->deadline);
    tstop_link_conclude(job->probe->link, request, NULL);
    return TSTOP_OK;
}

static tstop_status serve_write(const held_job *job, tstop_request request, tstop_error *err) {
    TSTOP_TRY(check_stop(job, request.message->write->stop_id, err));
    const Tstop__Write *write = request.message->write;
    TSTOP_TRY(write->is_assignment ? tstop_repair_write(&job->probe->repair, write, err)
                                   : tstop_stepper_write(job->probe->stepper, write, err));
    tstop_link_conclude(job->probe->link, request, NULL);
    return TSTOP_OK;
}

static tstop_status serve_filter(const held_job *job, tstop_request request, tstop_error *err) {
    TSTOP_TRY(check_stop(job, request.message->test_filter->stop_id, err));
    return tstop_lookout_serve(&job->probe->lookout, job->capture, job->probe->link, request, err);
}

static tstop_status accept_resume(const held_job *job, const Tstop__Resume *resume, tstop_error *err) {
    TSTOP_TRY(check_stop(job, resume->stop_id, err));
    tstop_probe *probe = job->probe;
    TSTOP_TRY(tstop_watchlist_set(&probe->watchlist, resume, err));
    TSTOP_TRY(tstop_stepper_take_order(probe->stepper, resume, err));
    TSTOP_TRY(tstop_control_resume(&probe->control, resume, &job->capture->stop, err));
    TSTOP_TRY(tstop_lookout_resume(&probe->lookout, resume, err));
    Tstop__Change skip = TSTOP__CHANGE__INIT;
    skip.kind = TSTOP__CHANGE__KIND__SKIP;
    skip.who = resume->client;
    if (resume->mode == TSTOP__RESUME__MODE__SKIP)
        TSTOP_TRY(tstop_probe_change(probe, probe->repair.run, &skip, NULL, err));
    if (resume->mode == TSTOP__RESUME__MODE__END && !job->capture->stop.parting)
        tstop_journal_add_stop(&probe->journal, probe->link, resume->client, job->capture->stop.run->step);
    return TSTOP_OK;
}

/* Answers the request, or returns true for a Resume that ends the stop. */
static bool serve(held_job *job, tstop_request request) {
    tstop_error err;
    tstop_status status = TSTOP_OK;
    switch (request.message->body_case) {
    case TSTOP__SERVER_MESSAGE__BODY_READ: status = serve_read(job, request, &err); break;
    case TSTOP__SERVER_MESSAGE__BODY_SUMMARIZE: status = serve_summary(job, request, &err); break;
    case TSTOP__SERVER_MESSAGE__BODY_SCAN: status = serve_scan(job, request, &err); break;
    case TSTOP__SERVER_MESSAGE__BODY_EXTEND: status = serve_extend(job, request, &err); break;
    case TSTOP__SERVER_MESSAGE__BODY_WRITE: status = serve_write(job, request, &err); break;
    case TSTOP__SERVER_MESSAGE__BODY_TEST_FILTER: status = serve_filter(job, request, &err); break;
    case TSTOP__SERVER_MESSAGE__BODY_APPLY:
    case TSTOP__SERVER_MESSAGE__BODY_LIST_HYPERPARAMETERS:
        job->was_changed = tstop_repair_serve(job->probe, &job->capture->stop, request);
        break;
    case TSTOP__SERVER_MESSAGE__BODY_RESUME:
        status = accept_resume(job, request.message->resume, &err);
        if (status == TSTOP_OK) return true;
        break;
    default: tstop_link_conclude(job->probe->link, request, NULL); /* a Pause */
    }
    if (status != TSTOP_OK) tstop_link_conclude(job->probe->link, request, &err);
    return false;
}

/* Whoever reads only the job's log must learn why it has gone quiet, and for how long. */
static void announce(const tstop_probe *probe, const Tstop__Stop *stop) {
    tstop_text line = {0};
    tstop_text_format(&line, "Paused %s ", stop->computed ? "in" : "before");
    tstop_run_describe(stop->run, &line);
    tstop_link_state state = tstop_link_get_state(probe->link);
    if (state == TSTOP_LINK_NONE)
        tstop_text_append(&line, ". There is no server to resume it (TRAINSTOP_URL)");
    else if (state != TSTOP_LINK_ATTACHED)
        tstop_text_append(&line, ". Waiting for the server");

    double timeout = probe->options.pause_timeout;
    if (isinf(timeout))
        tstop_text_append(&line, ". The pause has no deadline.");
    else
        tstop_text_format(&line, ". Left alone for %.4g %s, the job %s.",
                          timeout < 120 ? timeout : timeout / 60, timeout < 120 ? "s" : "minutes",
                          tstop_stop_outlook(stop));
    tstop_inform("%s", tstop_text_string(&line));
    tstop_text_release(&line);
}

bool tstop_probe_is_interrupted(const tstop_probe *probe) {
    return probe->options.is_interrupted && probe->options.is_interrupted();
}

/* Returns false at the deadline, or if the job is to end. */
static bool await_request(const tstop_probe *probe, double deadline, tstop_request *request) {
    const double longest_sleep = probe->options.is_interrupted ? 0.1 : INFINITY;
    while (!tstop_probe_is_interrupted(probe) && tstop_link_wish(probe->link) != TSTOP_WISH_END &&
           tstop_clock_now() < deadline)
        if (tstop_link_next(probe->link, fmin(deadline, tstop_clock_now() + longest_sleep), request))
            return true;
    return false;
}

/* Returns whether a Resume, or a change that ends the stop, came before the deadline. */
static bool attend(tstop_probe *probe, tstop_run_capture *capture, double deadline) {
    held_job job = {.probe = probe, .capture = capture, .deadline = deadline};
    probe->stop_count = capture->stop.id;
    probe->held_graph = probe->running_graph;
    tstop_stop_messages messages = {&probe->graph, capture->parts, capture->part_count, &capture->stop};
    tstop_rules_rest(probe->rules, true);
    tstop_link_hold(probe->link, messages, job.deadline);

    tstop_request request;
    bool is_resumed = false;
    while (!is_resumed && !job.was_changed && await_request(probe, job.deadline, &request))
        is_resumed = serve(&job, request);
    tstop_link_release(probe->link, is_resumed ? &request : NULL);
    tstop_rules_rest(probe->rules, false);
    return is_resumed || job.was_changed;
}

static void foretell(const tstop_probe *probe, tstop_run_capture *capture) {
    tstop_text text = {0};
    tstop_probe_write_outlook(probe, &text);
    char *outlook = tstop_arena_strdup(&capture->arena, tstop_text_string(&text));
    if (outlook) capture->stop.outlook = outlook;
    tstop_text_release(&text);
}

bool tstop_probe_hold(tstop_probe *probe, tstop_run_capture *capture) {
    double timeout = probe->options.pause_timeout;
    probe->control = (tstop_control){0};
    tstop_lookout_report(&probe->lookout, capture);
    capture->stop.extension = isinf(timeout) ? 0 : timeout;
    if (capture->stop.incident && !*capture->stop.outlook) foretell(probe, capture);
    if (!capture->stop.stepper && !probe->options.quiet) announce(probe, &capture->stop);
    bool is_resumed = attend(probe, capture, tstop_clock_now() + timeout);
    if (tstop_link_wish(probe->link) == TSTOP_WISH_END || tstop_probe_is_interrupted(probe)) {
        probe->control.mode = TSTOP__RESUME__MODE__END;
        return true;
    }
    if (is_resumed) return true;
    tstop_inform("The pause has reached its deadline.");
    tstop_lookout_give_up(&probe->lookout, &capture->stop, probe->link);
    return false;
}

void tstop_probe_part(tstop_probe *probe, tstop_run_capture *capture) {
    const double parting_seconds = 1.3;
    double began = tstop_clock_now();
    if (tstop_link_get_state(probe->link) == TSTOP_LINK_ATTACHED) {
        tstop_control before = probe->control;
        capture->stop.parting = true;
        attend(probe, capture, began + parting_seconds);
        probe->control = before; /* The server's END is for this stop alone. */
    }
    tstop_link_shorten_close(probe->link, tstop_clock_now() - began);
}
