"""An extension is a module. Its functions named `on_EVENT` are called in the configured order."""

from importlib import import_module


class Hooks:
    def __init__(self, modules):
        self.modules = modules

    def fire(self, event, request, document):
        for module in self.modules:
            if listener := getattr(module, f"on_{event}", None):
                listener(request, document)


def load_hooks(names):
    return Hooks([import_module(f"workroom.{name}") for name in names])
