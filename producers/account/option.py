"""The option through which the caller gives the author's own words."""

from tallygate.core.producer import Option

ACCOUNT = Option(
    "account", "path", "what the author says of the change, such as a pull request's text"
)
