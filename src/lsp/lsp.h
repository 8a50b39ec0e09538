// `rudac lsp`: the Language Server Protocol, on stdin and stdout.
#pragma once

#include "driver/options.h"

// Serves until the client says `exit` or goes away, and gives the exit status.
int lsp_serve(const Options *options);
