/* commands.h: each command gets its own name as argv[0]. */
#pragma once

#include "cli/cli.h"

#define COMMAND(name, summary) ExitStatus command_##name(int argc, char **argv);
#include "cli/commands.def"
#undef COMMAND
