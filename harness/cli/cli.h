/* cli.h: what the commands share. Each command is one file that reads arguments and exits. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "grade/grader.h"

typedef enum {
    STATUS_OK,
    STATUS_NOT_ACCEPTED,
    STATUS_USAGE,
    STATUS_NOT_GRADED,
} ExitStatus;

/* Parses and removes options, leaving argv[1..] as operands. groups is NULL-terminated. */
bool cli_parse(int *argc, char ***argv, const char *operands, const GOptionEntry *const *groups,
               GError **error);

/* --device, --seed, --size and --no-sandbox, which fill cli_grade_options. */
extern const GOptionEntry cli_grade_entries[];
extern GradeOptions cli_grade_options;

/* Prints the error and gives the status that its kind calls for. */
ExitStatus cli_fail(const GError *error);

/* Writes to standard output; a full disk or closed pipe is an error. */
bool cli_print(const char *text, GError **error);

/* The same for indented JSON and a newline. */
bool cli_print_json(const cJSON *json, GError **error);

/* Creates a file and its folders, and says so. One that is already there, even as a dangling link,
 * is kept. */
bool cli_create_file(const char *path, const void *data, size_t size, GError **error);

/* The same for an array of SourceFile pointers, under a folder, which may be "". */
bool cli_create_files(const char *folder, const GPtrArray *files, GError **error);
