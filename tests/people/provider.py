"""A real OpenID Connect provider, django-oauth-toolkit, which shares no code with our client.

It checks passwords and the client's secret, insists on PKCE, and signs ID tokens with RS256.
"""

import re
import threading
from contextlib import contextmanager
from uuid import uuid4
from wsgiref.simple_server import WSGIRequestHandler, make_server

import django
from django.conf import settings
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.urls import include, path
from joserfc.jwk import RSAKey

CLIENT_ID, CLIENT_SECRET, PASSWORD = "lastword", "client-secret", "password"
FORM = "<form method=post>{% csrf_token %}{{ form }}<button>Log in</button></form>"

urlpatterns = []


class Provider:
    def __init__(self, url):
        self.issuer = f"{url}/o"
        self.claims = {}
        self.tampering = {}
        """Put into each ID token before it is signed."""
        self.only_in_userinfo = False

    def add(self, **claims):
        """A new user's name."""
        from django.contrib.auth.models import User

        user = User.objects.create_user(uuid4().hex, password=PASSWORD)
        self.claims[user.username] = claims
        return user.username

    def log_in(self, browser, url, user):
        """Go through the provider's pages, and return the address that it sends the browser to."""
        form = browser.get(browser.get(url).next_request.url)
        fields = {"csrfmiddlewaretoken": re.search(r'token" value="(\w+)', form.text)[1]}
        back = browser.post(form.url, data=fields | {"username": user, "password": PASSWORD})
        redirect = browser.get(back.next_request.url).next_request.url
        browser.cookies.clear(form.url.host)
        return redirect


@contextmanager
def running(folder, redirect_uri):
    """Once in a process, since Django's settings are global."""

    class Quiet(WSGIRequestHandler):
        def log_message(self, *_):
            pass

    with make_server("127.0.0.1", 0, None, handler_class=Quiet) as server:
        provider = Provider(f"http://127.0.0.1:{server.server_port}")
        _set_up(provider, folder, redirect_uri)
        server.set_app(get_wsgi_application())
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield provider
        server.shutdown()


def _set_up(provider, folder, redirect_uri):
    forms = [("django.template.loaders.locmem.Loader", {"registration/login.html": FORM})]
    apps = ("contenttypes", "auth", "sessions")
    settings.configure(
        SECRET_KEY=uuid4().hex,
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF=__name__,
        LOGGING_CONFIG=None,
        TIME_ZONE=None,  # Or Django changes the whole process's.
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "db"}},
        INSTALLED_APPS=[*(f"django.contrib.{app}" for app in apps), "oauth2_provider"],
        MIGRATION_MODULES=dict.fromkeys([*apps, "oauth2_provider"]),
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
        ],
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "OPTIONS": {"loaders": forms},
            }
        ],
        OAUTH2_PROVIDER={
            "OIDC_ENABLED": True,
            "OIDC_RSA_PRIVATE_KEY": RSAKey.generate_key().as_pem(private=True).decode(),
            "PKCE_REQUIRED": True,
            "SCOPES": {scope: scope for scope in ("openid", "email", "profile")},
            "OAUTH2_VALIDATOR_CLASS": f"{__name__}.Validator",
        },
    )
    django.setup()
    call_command("migrate", run_syncdb=True, verbosity=0)

    from django.contrib.auth.views import LoginView
    from oauth2_provider.models import Application
    from oauth2_provider.oauth2_validators import OAuth2Validator

    global Validator

    class Validator(OAuth2Validator):
        oidc_claim_scope = None

        def get_additional_claims(self, request):
            return provider.claims[request.user.username]

        def get_id_token_dictionary(self, token, token_handler, request):
            claims, expiry = super().get_id_token_dictionary(token, token_handler, request)
            for name in provider.claims[request.user.username] if provider.only_in_userinfo else ():
                del claims[name]
            return claims | provider.tampering, expiry

    urlpatterns.append(path("o/", include("oauth2_provider.urls")))
    urlpatterns.append(path("accounts/login/", LoginView.as_view()))
    Application.objects.create(
        client_id=CLIENT_ID,
        client_secret=CLIENT_SECRET,
        client_type=Application.CLIENT_CONFIDENTIAL,
        authorization_grant_type=Application.GRANT_AUTHORIZATION_CODE,
        redirect_uris=redirect_uri,
        algorithm=Application.RS256_ALGORITHM,
        skip_authorization=True,
    )
