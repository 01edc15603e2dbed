/* comment.h: a review being written, and how comments are added to it. */
#pragma once

#include "grade/evidence.h"
#include "task/task.h"

typedef enum {
    SEVERITY_ERROR,
    SEVERITY_WARNING,
    SEVERITY_NOTE,
    SEVERITIES,
} Severity;

typedef struct {
    const Task *task;
    const Submission *submission;
    const Evidence *evidence;
    cJSON *comments;
    const Submission *whole; /* The same as submission, unless that is a program's kernels. */
} Review;

/* The comment is about the first kernel file until it is placed. */
cJSON *comment_add(Review *review, Rule rule, Severity severity, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* One about no file, with the message as it is, added to a result's "comments". */
cJSON *comment_new(cJSON *comments, Rule rule, Severity severity, const char *message);

const char *comment_severity_name(Severity severity);

/* Adds a sentence to the message. */
void comment_append(cJSON *comment, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Points a comment at a physical line; NULL leaves it where it is. */
void comment_place(cJSON *comment, const SourceLine *place);

/* Preformatted text, which is cut to a size that any view can show. */
void comment_set_detail(cJSON *comment, const char *detail);

bool comment_is_about_cuda(const Review *review);

/* The unit that holds a kernel; the first one when the kernel is unknown. */
const Unit *comment_kernel_unit(const Review *review, const char *kernel);

/* The place of a line of that unit's text; NULL when it has no such line. */
const SourceLine *comment_kernel_line(const Review *review, const char *kernel, int line);

/* Where a function is first named; NULL when that cannot be seen. */
const SourceLine *comment_function_place(const Unit *unit, const char *name);

/* Where a string with just that text first stands; NULL if nowhere. */
const SourceLine *comment_string_place(const Unit *unit, const char *text);

/* Where a kernel is defined; NULL when that cannot be seen. NULL or "" means the first. */
const SourceLine *comment_kernel_place(const Review *review, const char *kernel);

/* What the student calls one of the task's buffers. */
const char *comment_buffer_name(const Review *review, const char *buffer);
