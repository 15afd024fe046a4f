add_executable(bench_summary summary.c)
target_link_libraries(bench_summary PRIVATE tstop_engine)
target_compile_options(bench_summary PRIVATE -fopenmp-simd)

add_executable(bench_input input.c)
target_link_libraries(bench_input PRIVATE tstop_engine)
target_compile_options(bench_input PRIVATE -fopenmp-simd)

add_executable(bench_checkpoint checkpoint.c)
target_link_libraries(bench_checkpoint PRIVATE tstop_engine)
