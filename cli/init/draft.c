#include "init/draft.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"

enum { MANY_ROWS = 10000, FIGURES = 4 };
static const double holdout = 0.2, usual_epochs = 30, fewest_steps = 1000, most_steps = 30000;

void cli_draft_string(tstop_text *out, const char *text) {
    json_t *value = json_string(text);
    char *quoted = json_dumps(value, JSON_ENCODE_ANY);
    if (quoted)
        tstop_text_append(out, quoted);
    else
        out->failed = true;
    free(quoted);
    json_decref(value);
}

size_t cli_draft_column(const tstop_text *out) {
    const char *text = tstop_text_string(out), *newline = memrchr(text, '\n', out->length);
    const char *line = newline ? newline + 1 : text;
    return tstop_utf8_count(line, strlen(line));
}

void cli_draft_strings(tstop_text *out, tstop_strings items) {
    tstop_text_append(out, "[");
    for (size_t i = 0; i < items.count; i++) {
        bool fits = cli_draft_column(out) + strlen(items.items[i]) + sizeof ", \"\"," <= CLI_DRAFT_WIDTH;
        if (i > 0) tstop_text_append(out, fits ? ", " : ",\n          ");
        cli_draft_string(out, items.items[i]);
    }
    tstop_text_append(out, "]");
}

cli_figure cli_draft_figure(double value, double deviation) {
    double step = pow(10, floor(log10(deviation)) - (FIGURES - 1));
    cli_figure out;
    (void)snprintf(out.text, sizeof out.text, "%.15g", round(value / step) * step + 0.0);
    return out;
}

void cli_draft_start(cli_draft *draft, const char *format, const cli_training *training) {
    int batch_size = training->rows < MANY_ROWS ? 32 : 128;
    double trained = (double)training->rows * (1 - holdout), epoch_steps = ceil(trained / batch_size);
    double epochs = ceil(fmin(fmax(usual_epochs, fewest_steps / epoch_steps), most_steps / epoch_steps));
    tstop_text *out = &draft->spec;
    tstop_text_format(out, "{\n  \"$schema\": \"%s\",\n  \"version\": 1,\n", draft->schema);
    /* The fewer the rows, the more the weights must be held back from learning them by heart. */
    tstop_text_format(
        out,
        "  \"params\": {\"epochs\": %.0f, \"batch_size\": %d, \"learning_rate\": %g, \"units\": %d, "
        "\"weight_decay\": %.1g},\n",
        epochs, batch_size, training->learning_rate, training->units, 1 / trained);
    tstop_text_append(out, "  \"config\": {\"model_dir\": ");
    cli_draft_string(out, draft->model_dir);
    tstop_text_format(out, "},\n  \"input\": {\n    \"format\": \"%s\",\n    \"train\": ", format);
    cli_draft_string(out, draft->data_from_spec);
    tstop_text_format(out, ",\n    \"holdout\": %g,\n", holdout);
}

static void write_classification(tstop_text *out, const cli_target *target) {
    tstop_text_append(out, "    \"predicted\": \"argmax(output, axis=1)\",\n"
                           "    \"probabilities\": \"softmax(output)\",\n"
                           "    \"error\": \"mean(softmax_cross_entropy(output, label))\",\n");
    tstop_text_append(out, "    \"loss\": \"error + weight_decay * penalty if training else error\"\n  },\n");
    tstop_text_format(out,
                      "  \"metrics\": {\n    \"accuracy\": \"accuracy(label, predicted)\",\n    %s\n  },\n",
                      target->classes == 2 ? "\"auc\": \"auc(label, probabilities[:, 1])\""
                                           : "\"f1\": \"f1(label, predicted, average='macro')\"");
    tstop_text_format(
        out,
        "  \"predictions\": {\n"
        "    \"%s\": {\"value\": \"predicted\", \"vocabulary\": \"label\"},\n"
        "    \"probability\": {\"value\": \"probabilities\", \"vocabulary\": \"label\"}\n  },\n",
        target->name);
}

/* The network works in the label's deviations, so that one learning rate suits any unit. */
static void write_regression(tstop_text *out, const cli_target *target) {
    cli_figure mean = cli_draft_figure(fabs(target->mean), target->deviation);
    cli_figure deviation = cli_draft_figure(target->deviation, target->deviation);
    tstop_text_format(out,
                      "    \"predicted\": \"output[:, 0] * %s %c %s\",\n"
                      "    \"error\": \"mean(square((predicted - label) / %s))\",\n",
                      deviation.text, target->mean < 0 ? '-' : '+', mean.text, deviation.text);
    tstop_text_append(out, "    \"loss\": \"error + weight_decay * penalty if training else error\"\n  },\n");
    tstop_text_format(out,
                      "  \"metrics\": {\"mean_absolute_error\": \"mean(abs(predicted - label))\"},\n"
                      "  \"predictions\": {\"%s\": \"predicted\"},\n",
                      target->name);
}

void cli_draft_finish(cli_draft *draft, const cli_target *target) {
    tstop_text *out = &draft->spec;
    tstop_text_format(out,
                      "    \"hidden\": \"relu(dense(inputs, units))\",\n"
                      "    \"output\": \"dense(hidden, %zu)\",\n"
                      "    \"penalty\": \"sum(square(`hidden/weights/Variable:0`)) + "
                      "sum(square(`output/weights/Variable:0`))\",\n",
                      target->classes ? target->classes : 1);
    if (target->classes)
        write_classification(out, target);
    else
        write_regression(out, target);
    tstop_text_append(out, "  \"train\": {\"minimize\": \"loss\", \"optimizer\": \"adam\"}\n}\n");
}
