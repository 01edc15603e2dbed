/* parameters.h: describes a kernel's parameters, and gives them their registers. */
#pragma once

#include "vgpu/values.h"

/* For the kernel in hand, before any of its code. */
void parameters_translate(Translator *translator);
