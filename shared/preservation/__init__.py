"""Digital preservation: a checkpoint's WARCs become a package, which is stored, submitted and verified."""
