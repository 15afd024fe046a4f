/* <trainstop/version.h> */
#ifndef TRAINSTOP_VERSION_H
#define TRAINSTOP_VERSION_H

/* The library's release, such as "0.1.0". */
const char *tstop_version(void);
/* The release and its compiler. Results have the same bits only on one build. */
const char *tstop_build(void);

#endif
