"""One module for each command. Each imports what is slow only when it runs, so that help is quick."""
