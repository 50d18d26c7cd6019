"""Pure decisions about URLs: scope, cost and policy."""
