/* cli.h: what the commands share. Each command is one file that reads arguments and exits. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "batch/batch.h"
#include "task/locate.h"

typedef enum {
    STATUS_OK,
    STATUS_NOT_ACCEPTED,
    STATUS_USAGE,
    STATUS_NOT_GRADED,
} ExitStatus;

/* One run of a command. */
typedef struct {
    int argc;
    char **argv;       /* The first is the command's name. */
    Task *task;        /* The one that --task names, or that the submission shows; or NULL. */
    ExitStatus status; /* If the command succeeds. Otherwise the kind of its error decides. */
} Invocation;

#define COMMAND(name, summary) bool command_##name(Invocation *call, GError **error);
#include "cli/commands.def"
#undef COMMAND

/* Takes the options out of argv, chooses the language and loads the task. The tables of
 * GOptionEntry follow, and NULL ends them. */
bool cli_parse(Invocation *call, GError **error, const char *operands, ...) G_GNUC_NULL_TERMINATED;

/* --task, --json and --lang. */
extern const GOptionEntry cli_submission_entries[];
extern gboolean cli_json;
extern char *cli_language;

/* --device, --seed, --size and --no-sandbox, which fill cli_grade_options. */
extern const GOptionEntry cli_grade_entries[];
extern GradeOptions cli_grade_options;

/* The operand, or else the checkout that we are in. */
Location cli_location(const Invocation *call, const char *ref);

ExitStatus cli_status_of(const cJSON *result);

/* Prints a batch's summary, and sets the status. */
bool cli_report_batch(Invocation *call, BatchOutcome *outcome, GError **error);

/* Writes to standard output; a full disk or closed pipe is an error. */
bool cli_print(const char *text, GError **error);

/* The same for text that may be untrusted. */
bool cli_printf(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The same for indented JSON and a newline. */
bool cli_print_json(const cJSON *json, GError **error);

/* Creates each SourceFile under a folder, which may be "", and says so. One that is already there,
 * even as a dangling link, is kept. */
bool cli_create_files(const char *folder, const GPtrArray *files, GError **error);
