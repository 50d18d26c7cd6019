"""Live data: WebSocket subscriptions, monitors and metrics."""
