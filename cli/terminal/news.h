/* What a console learns without asking: the commands that others ran, and where the job has got to. */
#ifndef CLI_TERMINAL_NEWS_H
#define CLI_TERMINAL_NEWS_H

#include "terminal/terminal.h"

/* Follows the events that come after this moment. */
TSTOP_MUST_USE tstop_status cli_news_follow(cli_terminal *terminal, tstop_error *err);
void cli_news_unfollow(cli_terminal *terminal);

/* Keeps a request for events under way. Returns the seconds until it should be called again. */
double cli_news_ask(cli_terminal *terminal);
/* Shows the commands of others, if any have come. */
void cli_news_read(cli_terminal *terminal);
/* Says where the job is, if that is not where it was last shown. Not for use while a command waits, since
 * the command's own answer says so. Returns false if a signal cut it short, which the caller must then act
 * on. */
bool cli_news_show_moves(cli_terminal *terminal);

#endif
