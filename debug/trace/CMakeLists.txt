tstop_add_layer(trace USES engine protocol)
