"""Working beside Heritrix and Shepherd: their messages, and controlling either crawler."""
