// rudac's command: read the options, compile, and then write the outputs or run them.
#include "driver/compile.h"
#include "driver/reformat.h"
#include "lsp/lsp.h"
#include "run/session.h"

#include <llvm/Config/llvm-config.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static bool compiles(Compilation *c, int *status) {
    *status = compile(c);
    compilation_print_diagnostics(c);
    return *status == EXIT_SUCCESS;
}

static int compile_and_write(Compilation *c) {
    int status;
    return compiles(c, &status) ? compilation_write(c) : status;
}

static int compile_and_run(Compilation *c) {
    Session session = {.arena = &c->arena, .options = &c->options, .sources = &c->sources};
    int status = EXIT_MISUSE;
    if (session_open(&session)) {
        c->options.targets = session_targets(&session);
        if (c->options.run.is_library)
            status = run_library(&session);
        else if (compiles(c, &status))
            status = run_export(&session, c->programs[0], c->code);
    }
    session_close(&session);
    return status;
}

static int print(Compilation *c, const char *text) {
    list_push(&c->arena, &c->outputs, (Output){"-", text, .size = strlen(text)});
    return outputs_write(&c->arena, c->outputs, &c->sources) ? EXIT_SUCCESS : EXIT_MISUSE;
}

static int run(Compilation *c) {
    switch (c->options.action) {
    case ACTION_HELP:
        return print(c, options_help(&c->arena));
    case ACTION_VERSION:
        return print(c, "rudac " RUDAC_VERSION " (LLVM " LLVM_VERSION_STRING ")\n");
    case ACTION_RUN:
        return compile_and_run(c);
    case ACTION_FORMAT:
        return reformat(&c->options.format);
    case ACTION_SERVE:
        return lsp_serve(&c->options);
    default:
        return compile_and_write(c);
    }
}

int main(int argc, char **argv) {
    signal(SIGXFSZ, SIG_IGN); // a file size limit is then an error like a full disk
    Compilation c = {0};
    int status = options_parse(&c.arena, argc, argv, &c.options) ? run(&c) : EXIT_MISUSE;
    compilation_release(&c);
    return status;
}
