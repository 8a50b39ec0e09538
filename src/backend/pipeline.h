// The optimiser's passes, in the syntax of LLVM's `opt -passes`.
#pragma once

const char *pipeline_for_level(unsigned opt_level);
