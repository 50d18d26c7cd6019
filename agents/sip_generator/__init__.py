"""The agent that makes each package's SIP (submission information package)."""
