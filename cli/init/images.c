/* The starting spec for a folder of pictures, with a subfolder for each class. */
#include <inttypes.h>
#include <math.h>

#include "init/account.h"
#include "init/draft.h"

enum { FEWEST_PICTURES = 10 };
static const double longest_side = 32;

static tstop_status write_spec(cli_draft *draft, const tstop_data_description *data, tstop_error *err) {
    tstop_strings classes = data->feature_count > 1 ? data->features[1].class_names : (tstop_strings){0};
    if (classes.count < 2 || data->record_count < FEWEST_PICTURES)
        return tstop_fail(err, TSTOP_INVALID,
                          "%s has %" PRId64
                          " pictures in %zu subfolders. Training needs at least %d, with a subfolder "
                          "for each of two or more classes",
                          draft->data, data->record_count, classes.count, FEWEST_PICTURES);
    const int64_t *stored = data->features[0].type.shape.dims;
    double scale = fmin(1, longest_side / fmax((double)stored[0], (double)stored[1]));
    int64_t height = (int64_t)fmax(1, round((double)stored[0] * scale));
    int64_t width = (int64_t)fmax(1, round((double)stored[1] * scale)), channels = stored[2];

    tstop_text *out = &draft->spec;
    cli_draft_start(draft, "images",
                    &(cli_training){data->record_count, .learning_rate = 0.001, .units = 128});
    tstop_text_format(out,
                      "    \"height\": %" PRId64 ",\n    \"width\": %" PRId64 ",\n    \"channels\": %" PRId64
                      ",\n"
                      "    \"features\": {\n      \"image\": {\"divide_by\": 255, \"mean\": 0.5},\n"
                      "      \"label\": {\"vocabulary\": ",
                      height, width, channels);
    cli_draft_strings(out, classes);
    tstop_text_append(
        out, "}\n    }\n  },\n  \"model\": {\n    \"inputs\": \"image.reshape(image.shape[0], -1)\",\n");
    cli_draft_finish(draft, &(cli_target){"predicted_class", .classes = classes.count});

    tstop_text_format(&draft->account, "%s has %" PRId64 " pictures in ", draft->data, data->record_count);
    cli_account_for_words(&draft->account, "classes", classes);
    tstop_text_format(&draft->account,
                      "\nThe model predicts the class from %" PRId64 " by %" PRId64 " pixels, in %s.\n",
                      width, height, channels == 1 ? "grey" : "colour");
    return TSTOP_OK;
}

tstop_status cli_draft_images(cli_draft *draft, tstop_error *err) {
    tstop_data_description *data;
    TSTOP_TRY(tstop_data_describe(&(tstop_data){.format = "images", .files = TSTOP_STRINGS(draft->data)},
                                  &data, err));
    tstop_status status = write_spec(draft, data, err);
    tstop_data_description_free(data);
    return status;
}
