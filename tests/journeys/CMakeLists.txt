# From kernels to launches, across the tuner, the store, the learner and the dispatcher.
kernsel_add_tests(journeys LINKS kernsel::autotune kernsel::formats)
kernsel_uses_tool(journeys_tests)
