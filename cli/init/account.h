/* Tells the user what init made of a table. */
#ifndef CLI_INIT_ACCOUNT_H
#define CLI_INIT_ACCOUNT_H

#include "init/plan.h"

void cli_account_for_table(tstop_text *out, const char *path, const cli_survey *survey, const cli_plan *plan);
/* As "3 classes: a, b, c". */
void cli_account_for_words(tstop_text *out, const char *noun, tstop_strings words);

#endif
