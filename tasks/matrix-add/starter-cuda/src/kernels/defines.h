#pragma once

#define GROUP_SIZE 256
#define GROUP_SIZE_X 32
#define GROUP_SIZE_Y 8
