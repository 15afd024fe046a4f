tstop_add_tests(USES server THREADED store_test)
