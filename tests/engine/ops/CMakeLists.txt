tstop_add_tests(USES engine THREADED matmul_test)
