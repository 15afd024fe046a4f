pkg_check_modules(icu REQUIRED IMPORTED_TARGET icu-uc)
pkg_check_modules(jpeg REQUIRED IMPORTED_TARGET libjpeg)
pkg_check_modules(openblas REQUIRED IMPORTED_TARGET openblas)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(png REQUIRED IMPORTED_TARGET libpng)
pkg_check_modules(sleef REQUIRED IMPORTED_TARGET sleef)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)

tstop_add_layer(engine USES base
  LIBRARIES PkgConfig::openblas PkgConfig::pcre2 PkgConfig::sleef PkgConfig::jansson PkgConfig::zlib
    PkgConfig::crypto PkgConfig::icu PkgConfig::jpeg PkgConfig::png)
tstop_add_messages(engine events/event.proto)

# These let the compiler vectorise the loops of vector/isa.h. None of them changes a result.
target_compile_options(tstop_engine PRIVATE -fopenmp-simd -fno-math-errno -fno-trapping-math
  # Some of those loops, such as integer division, have no vector form.
  $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
