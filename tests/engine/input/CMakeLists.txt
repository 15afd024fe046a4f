tstop_add_tests(USES engine THREADED streaming_test)
