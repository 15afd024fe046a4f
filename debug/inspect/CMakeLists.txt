tstop_add_layer(inspect USES base trace)
