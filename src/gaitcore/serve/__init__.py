"""A site over HTTP and MQTT, with a page to review it. It needs the extra "serve"."""

from gaitcore.base.errors import GaitError

try:
    from gaitcore.serve.app import create_app
    from gaitcore.serve.server import serve
    from gaitcore.serve.settings import Settings, read_settings
except ModuleNotFoundError as error:
    raise GaitError(f'serving needs an extra ({error}); in the clone, run pip install ".[serve]"') from None

__all__ = ["Settings", "create_app", "read_settings", "serve"]
