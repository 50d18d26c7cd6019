"""What the h3cc command needs to control either Heritrix or Hirsel through one interface."""
