/* problems.h: which built-in problem a course's program solves. */
#pragma once

#include "import/programs.h"
#include "record/recorded_run.h"

typedef struct {
    const char *reference; /* NULL for a problem that needs a model solution. */
    const char *words;     /* A pattern for the names that courses give it. */
    double side;           /* At which its programs run in a moment. */
    bool has_forms;
} KnownProblem;

/* The problem that the program's names suggest. */
const KnownProblem *problems_guess(const StarterProgram *program);

typedef struct {
    const KnownProblem *problem; /* NULL if the recording solves none. */
    const char *element;         /* NULL for a problem without forms. */
    double low, high;            /* Of its last input. */
} SolvedProblem;

/* Holds what the program read against each reference's output for its inputs, the guess first. */
SolvedProblem problems_identify(const RecordedRun *recorded, const KnownProblem *guess);

/* Whether the other recording has an answer that is close to one of the model's. */
bool problems_agree(const RecordedRun *model, const RecordedRun *other, double tolerance);

/* Loads a task from its JSON, through a temporary folder. */
Task *problems_load_task(const cJSON *json, GError **error);
