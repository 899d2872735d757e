"""The persistent index. It only ever rules files out; the matcher decides the rest."""
