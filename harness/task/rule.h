/* rule.h: what a comment can be about. Results, rubrics and penalties use these names. The
 * report shows the titles. */
#pragma once

// clang-format off
#define RULES(X)                                                                                   \
    X(NOT_SUBMITTED, "not-submitted", "There is no answer")                                        \
    X(AMBIGUOUS, "ambiguous", "Several files could be the answer")                                 \
    X(IN_DOUBT, "in-doubt", "These may not be the files that were meant")                          \
    X(UNUSABLE, "unusable", "The submission is damaged")                                           \
    X(UNSUPPORTED, "unsupported", "It is written for another API")                                 \
    X(UNCLEAR_LAUNCH, "unclear-launch", "A host program chooses the launch")                       \
    X(GRADER_ERROR, "grader-error", "The grader failed")                                           \
    X(ENCODING, "encoding", "The file is UTF-16")                                                  \
    X(MISSING_INCLUDE, "missing-include", "An included file is not there")                         \
    X(BUILD_ERROR, "build-error", "The code does not compile")                                     \
    X(BUILD_WARNING, "build-warning", "The compiler warns")                                        \
    X(BAD_SIGNATURE, "bad-signature", "The kernel does not fit its launch")                        \
    X(BAD_LAUNCH, "bad-launch", "The plan makes no sense")                                         \
    X(MISSING_CONST, "missing-const", "An input is not const")                                     \
    X(LARGE_CONSTANT, "large-constant", "Too much __constant memory")                              \
    X(OVER_LIMIT, "over-limit", "A limit is passed")                                               \
    X(TIMEOUT, "timeout", "It does not finish")                                                    \
    X(CRASH, "crash", "It crashes")                                                                \
    X(WRONG_ANSWER, "wrong-answer", "The output is wrong")                                         \
    X(OUT_OF_BOUNDS, "out-of-bounds", "An access outside an array")                                \
    X(MISALIGNED, "misaligned", "An address that does not suit its type")                          \
    X(CHANGED_INPUT, "changed-input", "An input is written")                                       \
    X(COPY_NOT_AWAITED, "copy-not-awaited", "An asynchronous copy may still run")                  \
    X(DATA_RACE, "data-race", "Nothing orders two accesses")                                       \
    X(BARRIER_DIVERGENCE, "barrier-divergence", "Part of a group misses a barrier")                \
    X(UNINITIALISED, "uninitialised", "A value was never set")                                     \
    X(ORDER_DEPENDENT, "order-dependent", "The order of atomics changes the output")               \
    X(NOT_SIMULATED, "not-simulated", "The virtual GPU cannot decide")                             \
    X(PARTLY_SIMULATED, "partly-simulated", "Only some groups were checked")                       \
    X(NOT_MEASURED, "not-measured", "The device cannot run the code")                              \
    X(IMPOSSIBLE_FIGURE, "impossible-figure", "The speed cannot be believed")                      \
    X(TOO_SLOW, "too-slow", "The speed is below the pass mark")                                    \
    X(NEXT_STEP, "next-step", "The change that would gain most")                                   \
    X(REGISTER_SPILL, "register-spill", "Registers run out")                                       \
    /* These four are in WarpRule's order. */                                                      \
    X(UNCOALESCED, "uncoalesced", "A warp's access is scattered")                                  \
    X(BANK_CONFLICT, "bank-conflict", "Lanes share a bank of local memory")                        \
    X(ATOMIC_CONTENTION, "atomic-contention", "Lanes queue for an atomic")                         \
    X(DIVERGENCE, "divergence", "A branch splits a warp")                                          \
    X(NO_LAUNCH, "no-launch", "The program launches no kernel")                                    \
    X(NOT_REPLAYED, "not-replayed", "Its launches cannot be replayed")                             \
    X(MISSING_KERNEL, "missing-kernel", "A required kernel gives no answer")                       \
    X(ANSWER_FROM_HOST, "answer-from-host", "The host sends the device the answer")                \
    X(REPLAYED, "replayed", "How they were replayed")                                              \
    X(MANUAL, "manual", "The instructor scores it")                                                \
    X(LATE, "late", "It was handed in late")                                                       \
    X(OVERRIDE, "override", "The instructor set the score")                                        \
    X(ON_TIME_VERSION, "on-time-version", "An earlier version competes")                           \
    /* From here on, a task can set a penalty. */                                                  \
    X(LEAK, "leak", "Something is never released")                                                 \
    X(UNFINISHED_READ, "unfinished-read", "Nothing waits for a read")                              \
    X(CPU_DEVICE, "cpu-device", "It prefers a CPU to a GPU")                                       \
    X(ZERO_COPY_TRANSFER, "zero-copy-transfer", "A timed transfer copies nothing")                 \
    X(ARGUMENT_SIZE, "argument-size", "An argument has the wrong size")                            \
    X(SHORT_READ, "short-read", "Only part of the result is read")                                 \
    X(SIZE_IN_BYTES, "size-in-bytes", "A kernel is given bytes for elements")                      \
    X(TIMING_WITHOUT_WAIT, "timing-without-wait", "The clock is read too early")                   \
    X(SMALL_PROBLEM, "small-problem", "The problem is too small")                                  \
    X(TINY_LAUNCHES, "tiny-launches", "Many launches do little each")                              \
    X(IGNORED_ERROR, "ignored-error", "An error code is not checked")                              \
    X(LOST_BUILD_LOG, "lost-build-log", "A failed build shows no log")                             \
    X(WRONG_FIGURE, "wrong-figure", "A printed rate is miscalculated")                             \
    X(FAILED_CALL, "failed-call", "An OpenCL call fails")                                          \
    X(PROGRAM_FAILED, "program-failed", "It fails after its launches")

#define RULE_CONSTANT(constant, name, title) RULE_##constant,
#define RULE_NAME(constant, name, title) name,
#define RULE_TITLE(constant, name, title) title,
typedef enum { RULES(RULE_CONSTANT) RULE_COUNT, RULE_FIRST_PENALTY = RULE_LEAK } Rule;
// clang-format on

static inline const char *rule_name(Rule rule)
{
    static const char *const names[] = {RULES(RULE_NAME)};
    return names[rule];
}

static inline const char *rule_title(Rule rule)
{
    static const char *const titles[] = {RULES(RULE_TITLE)};
    return titles[rule];
}
