pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)

tstop_add_layer(trace USES engine protocol LIBRARIES PkgConfig::pcre2)
