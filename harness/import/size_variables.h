/* size_variables.h: which constants of a starter set the size of its problem. */
#pragma once

#include "base/json.h"
#include "submission/unit.h"

/* The "sizes" of a task.json, which may be empty. Each is reduced until the shortest side that
 * follows from it is near that length. */
cJSON *size_variables_find(const SourceFile *main, double side);
