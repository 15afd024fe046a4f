tstop_add_tests(USES engine THREADED conv_test window_test matmul_test)
