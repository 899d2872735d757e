"""The small web layer that our services share."""

from web.messages import HttpError, Request, Response
from web.routing import App, Routes

__all__ = ["App", "HttpError", "Request", "Response", "Routes"]
