tstop_add_tests(USES inspect)
