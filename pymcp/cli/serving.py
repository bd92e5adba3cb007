"""The command that starts the service."""

from pymcp.messages import InputError
from pymcp.settings.record import Options
from pymcp.web.settings import Serving


def serve(options: Options) -> None:
    settings = Serving.of(options)
    try:
        from pymcp.web import server
    except ModuleNotFoundError as error:
        raise InputError(
            f"the service needs {error.name}, from pymcp's 'web' extra; in the clone, run "
            'pip install ".[web]"'
        ) from error
    server.serve(settings)
