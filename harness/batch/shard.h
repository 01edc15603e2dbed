/* shard.h: a results folder that holds one part of a class (docs/cluster.md). Its index lists every
 * student but only its own attempts, and has in addition:
 *
 *   "shard"                  "I/N"
 *   "pulls_read"             as in intake.h
 *   in each task, "everyone" the ids of all the class's attempts, in order
 *   in each task, "terms"    a hash of all that the shards must agree on */
#pragma once

#include "batch/intake.h"
#include "batch/ledger.h"

enum {
    SHARD_MAX_COUNT = 256
};

/* "I/N", with I from 1. */
bool shard_parse(const char *text, Shard *shard, GError **error);

/* All zeros for the index of a whole class. */
Shard shard_of_index(const cJSON *index);

/* Refuses a folder that holds another shard, a shard where a whole class is to go, or the reverse.
 */
bool shard_check_folder(const Ledger *ledger, Shard shard, GError **error);

/* Depends on nothing but the submission's id, so shards agree whenever each reads the source. */
bool shard_takes(Shard shard, const Handin *handin);

/* A hash of the course, the tasks, the options and the build that decide a task's results. */
char *shard_rules(const Course *course, const CourseTask *task, const BatchOptions *options);

/* Turns the class's index into that of the shard which grades these Handins. */
void shard_narrow_index(cJSON *index, Shard shard, const Course *course, const Intake *intake,
                        const GPtrArray *handins);
