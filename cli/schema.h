#ifndef CLI_SCHEMA_H
#define CLI_SCHEMA_H

/* The text of schema/spec.schema.json. */
const char *cli_spec_schema(void);

#endif
