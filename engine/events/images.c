/* A batch of images as summaries. */
#include "base/log.h"
#include "engine/events/declared.h"
#include "engine/events/writer.h"
#include "engine/png.h"

enum { DEFAULT_LIMIT = 3 };

tstop_status tstop_events_check_images(const tstop_shape *shape, tstop_error *err) {
    if (shape->rank == 3 ||
        (shape->rank == 4 && shape->dims[3] != 0 && shape->dims[3] <= TSTOP_PNG_MAX_CHANNELS))
        return TSTOP_OK;
    return tstop_fail(
        err, TSTOP_INVALID,
        "images have the shape (images, height, width) or (images, height, width, 1 to 4 channels), "
        "not %s. Reshape them",
        tstop_shape_format(shape).text);
}

static tstop_status write_image(tstop_events *events, int64_t step, const char *tag,
                                const tstop_tensor *batch, int index, tstop_error *err) {
    const int64_t *dims = batch->type.shape.dims;
    tstop_shape shape = TSTOP_SHAPE(dims[1], dims[2], batch->type.shape.rank == 4 ? dims[3] : 1);
    size_t offset = (size_t)index * tstop_shape_count(&shape) * tstop_dtype_size(batch->type.dtype);
    tstop_text png = {0}, full_tag = {0};
    tstop_text_format(&full_tag, "%s/image/%d", tag, index);
    tstop_status status = tstop_png_encode_scaled(
        &(tstop_tensor){{batch->type.dtype, shape}, (char *)batch->data + offset}, &png, err);
    if (status == TSTOP_OK) status = tstop_text_status(&full_tag, err);
    if (status == TSTOP_OK) {
        Tstop__Board__Image image = TSTOP__BOARD__IMAGE__INIT;
        image.height = (int32_t)shape.dims[0];
        image.width = (int32_t)shape.dims[1];
        image.colorspace = (int32_t)shape.dims[2];
        image.encoded_image_string = (ProtobufCBinaryData){png.length, (uint8_t *)png.bytes};
        Tstop__Board__Value value = TSTOP__BOARD__VALUE__INIT;
        value.kind_case = TSTOP__BOARD__VALUE__KIND_IMAGE;
        value.image = &image;
        tstop_events_write_value(events, step, full_tag.bytes, value);
    }
    tstop_text_release(&png);
    tstop_text_release(&full_tag);
    return status;
}

void tstop_events_images(tstop_events *events, int64_t step, const char *tag, const tstop_tensor *tensor,
                         int limit) {
    if (!tstop_events_are_kept(events)) return;
    tstop_error err;
    tstop_status status = tstop_events_check_images(&tensor->type.shape, &err);
    for (int i = 0;
         status == TSTOP_OK && i < (limit ? limit : DEFAULT_LIMIT) && i < tensor->type.shape.dims[0]; i++)
        status = write_image(events, step, tag, tensor, i, &err);
    if (status != TSTOP_OK) tstop_warn("summary \"%s\" is left out: %s", tag, err.message);
}
