tstop_add_tests(USES base)
