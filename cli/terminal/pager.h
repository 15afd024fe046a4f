/* The user's pager: $PAGER, else less. */
#ifndef CLI_TERMINAL_PAGER_H
#define CLI_TERMINAL_PAGER_H

#include "base/text.h"

/* Returns once the pager has ended, or false if there is none. An empty PAGER stands for none. */
bool cli_pager_show(const tstop_text *text, int terminal);

#endif
