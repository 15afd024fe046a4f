#include "engine/input/landmarks.h"

#include <stdlib.h>
#include <zlib.h>

enum { FIRST_SPACING_BITS = 18 };

typedef struct tstop_landmark {
    tstop_landmark_place place;
    z_stream inflater; /* zlib does not let it move */
} landmark;

static void free_mark(landmark *mark) {
    (void)inflateEnd(&mark->inflater);
    free(mark);
}

/* Each stretch of a file has one landmark, but for the first, which has the file's start. */
static bool is_covered(const tstop_landmarks *landmarks, tstop_landmark_place place) {
    unsigned bits = FIRST_SPACING_BITS + landmarks->thinnings;
    for (size_t i = 0; i < landmarks->count; i++) {
        const tstop_landmark_place *kept = &landmarks->marks[i]->place;
        if (kept->file == place.file && kept->offset >> bits == place.offset >> bits) return true;
    }
    return place.offset >> bits == 0;
}

static void thin(tstop_landmarks *landmarks) {
    size_t count = landmarks->count;
    landmarks->count = 0;
    landmarks->thinnings++;
    for (size_t i = 0; i < count; i++) {
        landmark *mark = landmarks->marks[i];
        if (is_covered(landmarks, mark->place))
            free_mark(mark);
        else
            landmarks->marks[landmarks->count++] = mark;
    }
}

void tstop_landmarks_offer(tstop_landmarks *landmarks, tstop_landmark_place place, z_stream *inflater) {
    if (is_covered(landmarks, place)) return;
    landmark *mark = malloc(sizeof *mark);
    if (!mark || inflateCopy(&mark->inflater, inflater) != Z_OK) {
        free(mark);
        return;
    }
    mark->place = place;
    landmarks->marks[landmarks->count++] = mark;
    while (landmarks->count == TSTOP_MOST_LANDMARKS) thin(landmarks);
}

z_stream *tstop_landmarks_find(const tstop_landmarks *landmarks, uint64_t file, uint64_t offset,
                               tstop_landmark_place *place) {
    landmark *best = NULL;
    for (size_t i = 0; i < landmarks->count; i++) {
        landmark *mark = landmarks->marks[i];
        if (mark->place.file == file && mark->place.offset <= offset &&
            (!best || mark->place.offset > best->place.offset))
            best = mark;
    }
    if (!best) return NULL;
    *place = best->place;
    return &best->inflater;
}

void tstop_landmarks_release(tstop_landmarks *landmarks) {
    for (size_t i = 0; i < landmarks->count; i++) free_mark(landmarks->marks[i]);
    *landmarks = (tstop_landmarks){0};
}
