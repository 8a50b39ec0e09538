// The optimiser's passes.
//
// Lowering has expanded every call, so a kernel is simplified once, as one function. LLVM's own pipelines spend most of
// their time on what that makes needless: passes between functions, and cleaning up again after each.
#include "backend/pipeline.h"

#include "backend/checks/checks.h"

#define COMBINE "instcombine<no-verify-fixpoint>"

// Only the maths library and host code have anything to inline.
#define INLINE "always-inline,cgscc(inline),globaldce"

#define CLEAN "sroa,early-cse,simplifycfg," COMBINE

#define BRANCHES "jump-threading,correlated-propagation,simplifycfg<switch-range-to-icmp>"

#define LOOPS                                                                                                          \
    "loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,loop-rotate,licm,simple-loop-unswitch),"   \
    "simplifycfg," COMBINE ",loop(indvars,loop-deletion,loop-unroll-full),sroa"

#define REDUNDANCY "gvn,bdce," COMBINE "," BRANCHES ",adce,memcpyopt,dse"

// ptxas unrolls a loop of unknown length itself, where that pays. Doing so here too only costs registers and time.
#define UNROLL "loop-unroll<O3;no-runtime>,sroa<preserve-cfg>,"

#define FINISH "infer-alignment," COMBINE ",loop-mssa(licm),div-rem-pairs,simplifycfg<no-keep-loops>"

#define TIDY "early-cse<memssa>," COMBINE

// clang-format off
#define OPTIMIZE(unroll)                                                                                               \
    INLINE ",function(" CLEAN "," BRANCHES ",reassociate,constraint-elimination)\n"                                    \
    "@prune function(early-cse)\n"                                                                                     \
    "function(" LOOPS ")\n"                                                                                            \
    "@prune function(early-cse)\n"                                                                                     \
    "function(" REDUNDANCY ")\n"                                                                                       \
    "@checked function(loop-simplify)\n"                                                                               \
    "@flatten function(loop(loop-unroll-full),sroa," TIDY ",simplifycfg)\n"                                            \
    "@checked function(loop-mssa(licm),loop-simplify,lcssa)\n"                                                         \
    "@hoist function(early-cse," COMBINE ",simplifycfg,loop-mssa(licm))\n"                                             \
    "@unroll function(" unroll TIDY ")\n"                                                                              \
    "function(" unroll FINISH ")\n"                                                                                    \
    "@group function(" TIDY ",adce," FINISH ")\n"                                                                      \
    "globaldce"
// clang-format on

const char *pipeline_for_level(unsigned opt_level) {
    static const char *const pipelines[] = {
        "always-inline,globaldce,function(sroa)",
        INLINE ",function(" CLEAN ",simplifycfg)\n" GROUP_CHECKS "globaldce",
        OPTIMIZE(""),
        OPTIMIZE(UNROLL),
    };
    return pipelines[opt_level];
}

const char *pipeline_own_pass(Lowering *l, const char *stage) {
    static const struct {
        const char *name;
        bool (*run)(Lowering *l);
    } passes[] = {{"@prune ", checks_prune}, {"@checked ", checks_are_present}, {"@flatten ", checks_flatten},
                  {"@hoist ", checks_hoist}, {"@unroll ", checks_unroll},       {"@group ", checks_group}};
    for (size_t i = 0; i < COUNT_OF(passes); i++)
        if (strncmp(stage, passes[i].name, strlen(passes[i].name)) == 0)
            return passes[i].run(l) ? stage + strlen(passes[i].name) : NULL;
    return stage;
}
