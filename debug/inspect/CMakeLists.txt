pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)

tstop_add_layer(inspect USES base trace LIBRARIES PkgConfig::pcre2)
