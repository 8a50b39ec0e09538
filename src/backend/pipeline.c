// The optimiser's passes.
//
// Lowering has expanded every call, so a kernel is simplified once, as one function. LLVM's own pipelines spend most of
// their time on what that makes needless: passes between functions, and cleaning up again after each.
#include "backend/pipeline.h"

#define COMBINE "instcombine<no-verify-fixpoint>"

// Only the maths library and host code have anything to inline.
#define INLINE "always-inline,cgscc(inline),globaldce"

#define CLEAN "sroa,early-cse,simplifycfg," COMBINE

#define BRANCHES "jump-threading,correlated-propagation,simplifycfg<switch-range-to-icmp>"

#define LOOPS                                                                                                          \
    "reassociate,constraint-elimination,"                                                                              \
    "loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,loop-rotate,licm,simple-loop-unswitch),"   \
    "simplifycfg," COMBINE ",loop(indvars,loop-deletion,loop-unroll-full),sroa"

#define REDUNDANCY "gvn,bdce," COMBINE "," BRANCHES ",adce,memcpyopt,dse"

// ptxas unrolls a loop of unknown length itself, where that pays. Doing so here too only costs registers and time.
#define UNROLL "loop-unroll<O3;no-runtime>,sroa<preserve-cfg>,"

#define FINISH "infer-alignment," COMBINE ",loop-mssa(licm),div-rem-pairs,simplifycfg<no-keep-loops>"

#define OPTIMIZE(unroll) INLINE ",function(" CLEAN "," BRANCHES "," LOOPS "," REDUNDANCY "," unroll FINISH "),globaldce"

const char *pipeline_for_level(unsigned opt_level) {
    static const char *const pipelines[] = {
        "always-inline,globaldce,function(sroa)",
        INLINE ",function(" CLEAN ",simplifycfg),globaldce",
        OPTIMIZE(""),
        OPTIMIZE(UNROLL),
    };
    return pipelines[opt_level];
}
