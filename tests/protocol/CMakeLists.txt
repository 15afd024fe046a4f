tstop_add_tests(USES protocol)
