tstop_add_tests(USES engine)
