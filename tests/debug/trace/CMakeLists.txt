tstop_add_tests(USES probe)
