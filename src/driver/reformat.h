// `rudac fmt`.
#pragma once

#include "driver/options.h"

// Gives the exit status.
int reformat(const FormatOptions *options);
