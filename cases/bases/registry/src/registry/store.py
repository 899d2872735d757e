"""The tables of the registry."""

from registry.tables import Members, Register, Table


class Store:
    def __init__(self, connection):
        self.connection = connection
        self.packages = Table(connection, "packages")
        self.maintainers = Members(connection, "maintainers")
        self.retired = Members(connection, "retired")
        self.releases = Register(connection, "releases")
        self.uploads = Members(connection, "uploads")
        self.files = Table(connection, "files")

    def query(self, statement, **values):
        return self.connection.execute(statement, values).fetchall()
