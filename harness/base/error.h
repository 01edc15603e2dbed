/* error.h: our failures and our users'. A student's mistake is a verdict, never one of these. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define CLGRADE_ERROR (clgrade_error_quark())

typedef enum {
    ERROR_USAGE,    /* Wrong arguments or configuration. */
    ERROR_MACHINE,  /* A fault of ours, of the machine or of the network. */
    ERROR_MISSING,  /* The file or ref asked for is not there. */
    ERROR_LIMIT,    /* The input is past a stated limit. */
    ERROR_UNUSABLE, /* The input is damaged, or not where it was said to be. Only a person can help.
                     */
} ErrorCode;

GQuark clgrade_error_quark(void);

/* Sets error and returns false, for `return error_set(...)`. */
bool error_set(GError **error, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Sets ERROR_MACHINE with errno's text appended, and returns false. */
bool error_from_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Puts text before the message, and returns false. */
bool error_prefix(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Moves the cause, if there is one, into error. Returns whether there was none. */
bool error_pass(GError **error, GError **cause);

/* The same for functions that return a pointer. */
#define error_set_null(...) (error_set(__VA_ARGS__), NULL)
#define error_from_errno_null(...) (error_from_errno(__VA_ARGS__), NULL)
#define error_prefix_null(...) (error_prefix(__VA_ARGS__), NULL)
#define error_pass_null(...) (error_pass(__VA_ARGS__), NULL)

bool error_is(const GError *error, ErrorCode code);
