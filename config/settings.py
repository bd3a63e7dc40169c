"""Django settings. Every choice is an environment variable prefixed NESTFLOW_; see docs/settings.md."""

from pathlib import Path
from typing import Any

import environ
import platformdirs

from config.postgres import connection_options
from config.secret_key import stored_secret_key
from config.web_settings import *  # noqa: F403

env = environ.Env()
env.prefix = "NESTFLOW_"

HOME = Path(env.str("HOME", "") or platformdirs.user_data_dir("nestflow")).expanduser().resolve()
HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
SECRET_KEY = env.str("SECRET_KEY", "") or stored_secret_key(HOME)

MAX_DEPTH = env.int("MAX_DEPTH", 10)
MAX_NESTED_RUNS = env.int("MAX_NESTED_RUNS", 250)
EXPANSION_BUDGET_MS = env.int("EXPANSION_BUDGET_MS", 25_000)
MAX_FOR_EACH_DEPTH = env.int("MAX_FOR_EACH_DEPTH", 5)
AGENT_LOST_SECONDS = env.int("AGENT_LOST_SECONDS", 300)

BASE_URL = (env.str("BASE_URL", "") or "http://127.0.0.1:8000").rstrip("/")

BROKER_URL = env.str("BROKER_URL", "") or "memory://"
EMBEDDED_BROKER = BROKER_URL.startswith("memory:")
EMBEDDED_DATABASE = not env.str("DATABASE_URL", "")

DATABASES: dict[str, dict[str, Any]]
if EMBEDDED_DATABASE:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": HOME / "nestflow.sqlite3",
            "OPTIONS": {
                # SQLite has no row locks: taking the write lock at BEGIN stands in for them.
                "transaction_mode": "IMMEDIATE",
                "timeout": 60,
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
            },
        }
    }
else:
    DATABASES = {"default": env.db_url("DATABASE_URL")}
    DATABASES["default"]["OPTIONS"] = connection_options(
        DATABASES["default"].get("OPTIONS", {}), longest_pause_ms=EXPANSION_BUDGET_MS + 5000
    )
    DATABASES["default"]["CONN_HEALTH_CHECKS"] = True
DATABASES["default"]["CONN_MAX_AGE"] = None
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "engine",
    "scheduling",
    "deployments",
    "workflows",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.forms",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

DEBUG = False
ALLOWED_HOSTS = env.list("ALLOWED_HOSTS", default=["localhost", "127.0.0.1", "[::1]"])
# For an installation behind a proxy that ends TLS.
HTTPS = env.bool("HTTPS", False)
TRUSTED_PROXY = env.str("TRUSTED_PROXY", "127.0.0.1")
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = HTTPS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = HTTPS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if HTTPS else 0
SECURE_REDIRECT_EXEMPT = ["^healthz$", "^readyz$"]

USE_TZ = True
TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    # A refused request is the client's business, and the answer tells them.
    "loggers": {"django.request": {"level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
    "root": {"handlers": ["stderr"], "level": env.str("LOG_LEVEL", "WARNING").upper()},
}
