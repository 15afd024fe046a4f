/* Places in compressed files from which inflating can start again, so that a seek need not read all before
 * it. The streams of one dataset share them, one thread at a time. Each costs about 40 KB, so when there are
 * too many they are thinned to twice the spacing. They save time, and change no result. */
#ifndef ENGINE_INPUT_LANDMARKS_H
#define ENGINE_INPUT_LANDMARKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TSTOP_MOST_LANDMARKS = 128 };

/* A zeroed one is empty and ready. */
typedef struct {
    struct tstop_landmark *marks[TSTOP_MOST_LANDMARKS];
    size_t count;
    unsigned thinnings;
    bool inflates_ahead; /* each stream that uses them may do so, on a thread of its own */
} tstop_landmarks;

void tstop_landmarks_release(tstop_landmarks *landmarks);

/* ---- For streams. */

struct z_stream_s;

typedef struct {
    uint64_t file;          /* tells a file, or a part of one, from every other */
    uint64_t offset, taken; /* the bytes that have come out of the inflater, and gone into it */
} tstop_landmark_place;

/* Keeps a copy of the inflater if no landmark is near, and memory allows. */
void tstop_landmarks_offer(tstop_landmarks *landmarks, tstop_landmark_place place,
                           struct z_stream_s *inflater);
/* The last one at or before `offset`, or NULL. It is borrowed until the next offer. */
struct z_stream_s *tstop_landmarks_find(const tstop_landmarks *landmarks, uint64_t file, uint64_t offset,
                                        tstop_landmark_place *place);

#endif
