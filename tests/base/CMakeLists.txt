tstop_add_tests(USES base THREADED pool_test)
