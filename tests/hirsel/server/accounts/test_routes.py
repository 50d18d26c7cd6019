"""Every route states the role that it needs."""

from fastapi.routing import iter_route_contexts

from hirsel.server.app import create_app
from hirsel.server.auth import ServerKeys
from hirsel.server.roles import stated_need
from hirsel.shared.runtime.services import open_services


def unstated(app):
    routes = (each.original_route for each in iter_route_contexts(app.routes))
    return [route.path for route in routes if not stated_need(getattr(route, "endpoint", None))]


def test_every_route_states_its_role(embedded_settings):
    with open_services(embedded_settings) as services:
        app = create_app(services, ServerKeys("token"))
    assert not unstated(app), "Put @needs(ROLE) below each of these routes' decorators."

    app.get("/forgotten")(lambda: None)
    app.websocket("/forgotten-socket")(lambda: None)
    app.mount("/forgotten-files", lambda: None)
    assert unstated(app) == ["/forgotten", "/forgotten-socket", "/forgotten-files"]
