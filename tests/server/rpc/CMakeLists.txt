tstop_add_tests(USES server THREADED workers_test)
