"""Runs in Canaille's own environment: `python canaille_server.py PORT REDIRECT_URI`."""

import sys

from canaille import create_app
from canaille.app import models
from canaille.backends import Backend

port, redirect_uri = sys.argv[1:]
app = create_app(
    {
        "SECRET_KEY": "only for tests",
        "SERVER_NAME": f"127.0.0.2:{port}",
        "PREFERRED_URL_SCHEME": "http",
        "CANAILLE": {"DATABASE": "memory", "CAPTCHA_ENABLED": False, "LANGUAGE": "en", "JAVASCRIPT": False},
        "CANAILLE_OIDC": {"TRUSTED_DOMAINS": ["127.0.0.1"]},
    }
)
with app.app_context():
    for login, name in (("priya", "प्रिया"), ("impostor", "प्रिया"), ("third", "Owner")):
        user = models.User(
            user_name=login,
            formatted_name=name,
            emails=[f"{login}@example.org"],
            password=f"{login}'s password",
        )
        Backend.instance.save(user)
    client = models.Client(
        client_id="hirsel",
        client_secret="the client's secret",
        client_name="Hirsel",
        client_uri=redirect_uri,
        redirect_uris=[redirect_uri],
        grant_types=["authorization_code"],
        response_types=["code"],
        scope=["openid", "profile", "email"],
        token_endpoint_auth_method="client_secret_basic",
    )
    Backend.instance.save(client)
    client.audience = [client]
    Backend.instance.save(client)
app.run("127.0.0.2", int(port), load_dotenv=False)
