/* Counts the library's rarer paths inside a node, which make no call to MPI. */
#include "message/fragments.h"
#include "shim.h"

#define COUNT(event, type, name, parameters, call)                                                 \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        shim_events[event]++;                                                                      \
        call;                                                                                      \
    }

/* clang-format off */
COUNT(SHIM_PULLED, void, px_offer, (px_departure *departure, const px_outgoing *send),
      __real_px_offer(departure, send))
COUNT(SHIM_PULLED_FROM_SHARED_MEMORY, bool, px_offer_through_shared_memory,
      (px_departure *departure, const px_outgoing *send),
      return __real_px_offer_through_shared_memory(departure, send))
COUNT(SHIM_DOORBELL, void, px_rings_answer_doorbell, (px_engine *engine),
      __real_px_rings_answer_doorbell(engine))
/* clang-format on */
