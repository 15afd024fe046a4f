tstop_add_tests(USES server THREADED flow_test)
