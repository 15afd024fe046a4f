tstop_add_tests(USES engine THREADED stream_test streaming_test)
