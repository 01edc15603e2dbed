/* host_evidence.h: what building and running a whole program showed. */
#pragma once

#include "base/codec.h"
#include "sandbox/supervisor.h"
#include "task/rule.h"

enum {
    HOST_MAX_OTHER_LINES = 16,
};

/* In the student's own files. The path is empty when the place is not known. */
typedef struct {
    char path[1024];
    int line;
} HostPlace;

/* How a printed rate was miscalculated. */
typedef enum {
    SLIP_NONE,
    SLIP_ALL_ARRAYS,
    SLIP_ONE_ARRAY,
    SLIP_READS_ONLY,
    SLIP_ELEMENTS,
    SLIP_BITS,
    SLIP_BRACKETS,
    SLIP_UNIT,
    SLIP_TRUNCATED,
    SLIP_ZERO,
    SLIP_TEN_TIMES,
    SLIP_CONSTANT,
    SLIP_FORMULA,
} SlipKind;

typedef struct {
    Rule rule;
    HostPlace place;
    Name subject; /* A function's name, or a figure's label. */
    int count;    /* How often it was seen in that file. */
    double other_lines[HOST_MAX_OTHER_LINES];
    double amounts[2]; /* The numbers that its comment quotes, in that order. */
    SlipKind slip;
    bool counts_flops;
} HostFinding;

typedef LIST(HostFinding) HostFindings;

/* Why only a person can grade the program. review/host_comments.c has the words for each. */
typedef enum {
    REVIEW_NONE,
    /* These may go when the machine or the task is mended, so they are not cached. */
    REVIEW_MACHINE_LACKS,
    REVIEW_STARTER_FAILS,
    REVIEW_NO_STARTER,
    REVIEW_FILE_TROUBLE,
    REVIEW_NO_PROGRAM,
    REVIEW_DEVICE_TOO_SMALL,
    REVIEW_GAVE_UP,
    REVIEW_LINK,
    REVIEW_CUDA_TOO_SLOW,
    REVIEW_BUILDS_FOR_US,
    REVIEW_INCOMPLETE,
    REVIEW_TOO_LONG,
    REVIEW_NOT_REPLAYABLE,
    REVIEW_DIFFERS,
    REVIEW_OWN_INTERFACE,
    REVIEW_OWN_RUN_DIFFERS,
    REVIEW_ONLY_REDUCED,
    REVIEW_NOT_TIMED,
    /* These follow from the program alone. */
    REVIEW_UNDESCRIBED,
    REVIEW_NO_READ,
    REVIEW_NEAR_MODEL,
    REVIEW_DATA_DEPENDENT,
    REVIEW_BUFFERS,
    REVIEW_FOREIGN_UPLOAD,
    REVIEW_OTHER_API,
    REVIEW_CUDA_UNSUPPORTED,
    REVIEW_CUDA_UNUSED,
    REVIEW_TOO_LARGE,
    REVIEW_TOO_SMALL,
    REVIEW_CHANGES_INPUT,
    REVIEW_REASONS,
    REVIEW_FIRST_LASTING = REVIEW_UNDESCRIBED,
} ReviewReason;

typedef enum {
    HOST_NOT_STOPPED,
    HOST_STOPPED_IN_BUILD,
    HOST_STOPPED_IN_RUN,
} HostStop;

typedef struct {
    HostFindings findings;
    HostStop stop;        /* Why there was nothing to replay. */
    CommandEnding ending; /* Of the build or run that failed, as are the next two. */
    double detail;
    char *output;
    ReviewReason review_reason;
    HostPlace review_place;
    char *review_detail;
    bool is_about_one_pass; /* The reason for review is, and other passes were replayed. */
    bool may_be_cut_short;  /* It failed on something that the sandbox may have refused. */
    bool is_starter;        /* The student has changed no source file. */
} HostEvidence;

extern const Codec host_evidence_codec;

/* Whether the program uses what cannot be graded at all, at any size. */
static inline bool host_evidence_is_unsupported(const HostEvidence *host)
{
    return host->review_reason == REVIEW_OTHER_API ||
           host->review_reason == REVIEW_CUDA_UNSUPPORTED;
}
