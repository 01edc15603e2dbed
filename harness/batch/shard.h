/* shard.h: a results folder that holds one part of a class (docs/cluster.md). Every way of grading
 * on several machines makes these, and merge.h joins them. */
#pragma once

#include "batch/state.h"

/* Refuses a folder that holds another shard, a shard where a whole class is to go, or the reverse.
 */
bool shard_check_folder(const Batch *batch, GError **error);

/* A hash of the course, task, options, build and students' settings that decide a task's results.
 */
const char *shard_settings_hash(const Batch *batch, const FolderTask *task);

/* Records in each graded task what the merge needs to know of the whole class. */
void shard_describe_class(Batch *batch);

/* The number of a handin's shard. It depends on nothing but its id, so shards agree whenever each
 * reads the source. */
int shard_of(const Handin *handin, int count);

/* Describes the class, and then drops the handins of other shards. */
void shard_take_own(Batch *batch);

/* Takes out of the index the graded tasks' attempts that are not among their handins. */
void shard_drop_others(Batch *batch);
