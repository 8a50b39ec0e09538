// The formatter: one style of indentation and spacing.
//
// It never moves a token to another line. So the author decides where lines break, and the object, whose faults name
// lines, stays the same to the byte.
#pragma once

#include "support/diag.h"

// The formatted text, in `diags->arena`. Its data is NULL after reporting syntax errors.
Bytes format_file(const SourceFile *file, Diags *diags);
